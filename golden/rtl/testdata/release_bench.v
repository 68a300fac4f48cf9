// A test bench for an ibchip export, with a toy switch in place of a design. The toy
// forwards one packet at a time from the exported tables. The bench holds it to the
// expected queues and drops, and writes a trace for "ibchip golden verify".
//
//   iverilog -g2012 -I DIR -o bench DIR/example.v && vvp bench +dir=DIR +trace=rtl.trace
module example;
  `include "sizes.vh"

  reg [7:0]   lft      [0:IB_LFT-1];
  reg [255:0] mft      [0:IB_MFT-1];
  reg [63:0]  ports    [1:IB_PORTS];
  reg [127:0] index    [1:IB_PORTS];
  reg [3:0]   sl2vl    [16:16*IB_PORTS+15];    // 16 * port + SL
  reg [3:0]   by_input [0:16*IB_PORTS*IB_PORTS-1]; // in place of sl2vl, if IB_SL2VL_BY_INPUT
  reg [95:0]  buffers  [16:16*IB_PORTS+15];    // 16 * port + VL
  reg [95:0]  inner    [0:15];                 // by VL, if IB_ORGANISATION is not the crossbar
  reg [11:0]  vlarb    [128:128*IB_PORTS+127]; // loaded, though the toy has no arbiter
  reg [19:0]  pkeys    [IB_PKEYS:IB_PKEYS*(IB_PORTS+1)-1]; // IB_PKEYS * port + entry
  reg [215:0] packets  [0:IB_PACKETS-1];
  reg [7:0]   bytes    [0:IB_BYTES-1];
  reg [75:0]  expected [0:IB_EXPECTED];
  reg [51:0]  drops    [0:IB_DROPS];

  reg [11:0] fccl_out [16:16*IB_PORTS+15];
  reg [11:0] fccl_in  [16:16*IB_PORTS+15];
  reg        seen     [0:IB_EXPECTED];
  reg        dropped  [0:IB_PACKETS-1];
  reg [7:0]  wire_out [0:8191];

  reg [8*1024:1] dir, path;
  integer trace, events = 0, cycle = 0, with_tag = 0;

  // The packet in hand.
  reg [63:0] tag, due;
  reg [31:0] offset;
  reg [15:0] length, tag_at, dlid, pkey;
  reg        keyed; // it has a P_Key that ports check
  reg [7:0]  in;
  reg [3:0]  vl, sl;
  reg [11:0] flags;

  function integer vls(input integer port); vls = ports[port][63:56]; endfunction
  function integer longest(input integer port); longest = ports[port][55:40] + 126; endfunction
  function integer blocks(input integer port); blocks = (length + ports[port][39:8] - 1) / ports[port][39:8]; endfunction

  // A full member's entry passes any key of its partition. A limited one passes only limited keys in, and full ones out.
  function passes(input integer port, input leaving);
    integer e;
    begin
      passes = !keyed;
      for (e = IB_PKEYS * port; e < IB_PKEYS * (port + 1); e = e + 1)
        if (pkeys[e][17] || pkeys[e][18 + leaving] || pkeys[e][16] && pkeys[e][14:0] == pkey[14:0] && (pkeys[e][15] || pkey[15] == leaving)) passes = 1;
    end
  endfunction

  // Any checksum will do that leaves out the VL and the VCRC.
  function [31:0] sum(input integer n);
    integer i;
    begin
      sum = wire_out[0][3:0];
      for (i = 1; i < n - 2; i = i + 1) sum = sum * 31 + wire_out[i];
    end
  endfunction

  task log_packet(input [8*8:1] what, input integer port, input [63:0] name);
    begin
      $fwrite(trace, "%0d switch0 %0d %0d %0s host%0d:%0d len=%0d dlid=%0d sl=%0d sum=%0d", cycle, port, wire_out[0][7:4],
              what, name[63:48], name[47:0], length, {wire_out[2], wire_out[3]}, wire_out[1][7:4], sum(length));
      if (keyed && pkey != 'hffff) $fwrite(trace, " pkey=0x%h", pkey);
      if (what == "receive" && flags[8:2] != 0) log_flags;
      $fwrite(trace, "\n");
      events = events + 1;
    end
  endtask

  task log_flags;
    integer i;
    reg [8*7:1] lead;
    begin
      lead = " flags=";
      for (i = 2; i <= 8; i = i + 1) if (flags[i]) begin
        $fwrite(trace, "%0s", lead);
        lead = ",";
        case (i)
          2: $fwrite(trace, "ignore-credit");
          3: $fwrite(trace, "bad-end");
          4: $fwrite(trace, "bad-crc");
          5: $fwrite(trace, "bad-lver");
          6: $fwrite(trace, "bad-length");
          7: $fwrite(trace, "grh");
          8: $fwrite(trace, "no-bth");
        endcase
      end
    end
  endtask

  task log_credit(input [8*10:1] what, input integer port, input [3:0] lane, input [11:0] fccl);
    begin
      $fdisplay(trace, "%0d switch0 %0d %0d %0s - fccl=%0d", cycle, port, lane, what, fccl);
      events = events + 1;
    end
  endtask

  function [15:0] vcrc(input integer n);
    integer i, b;
    reg [15:0] crc;
    begin
      crc = 16'hffff;
      for (i = 0; i < n - 2; i = i + 1) begin
        crc = crc ^ wire_out[i];
        for (b = 0; b < 8; b = b + 1) crc = crc[0] ? crc >> 1 ^ 16'hd008 : crc >> 1;
      end
      vcrc = ~{crc[7:0], crc[15:8]};
    end
  endfunction

  // The scoreboard: packet p must be first in the queue of its input and VLs, but for optional entries.
  task score(input integer p, input integer out, input [3:0] out_vl);
    integer e, last;
    begin
      last = index[out][63:32] + index[out][31:0];
      e = index[out][63:32];
      while (e < last && (seen[e] || expected[e][19:4] != {in, vl, out_vl} || expected[e][0] && expected[e][75:44] != p))
        e = e + 1;
      if (e == last || expected[e][75:44] != p) $fatal(1, "packet %0d is not expected at port %0d", p, out);
      if (expected[e][43:28] != vcrc(length)) $fatal(1, "packet %0d has the wrong VCRC at port %0d", p, out);
      seen[e] = 1;
    end
  endtask

  // A packet must fit in each row, column or crosspoint buffer on its way.
  function fits(input [3:0] out_vl);
    fits = IB_ORGANISATION == 1 ? length <= inner[out_vl][95:64] && length <= inner[out_vl][63:32]
         : IB_ORGANISATION == 2 ? length <= inner[out_vl][31:0] : 1;
  endfunction

  task send(input integer p, input integer out);
    reg [3:0] out_vl;
    reg [63:0] name;
    integer i;
    begin
      out_vl = vl == 15 ? 15 : IB_SL2VL_BY_INPUT ? by_input[16*(IB_PORTS*(out-1)+in-1)+sl] : sl2vl[16*out+sl];
      if (vls(out) != 0 && (vl == 15 || out_vl < vls(out)) && length <= (vl == 15 ? 382 : longest(out))
          && length <= buffers[16*out+out_vl][63:32] && fits(out_vl) && passes(out, 1)) begin
        wire_out[0][7:4] = out_vl;
        name = tag;
        if (tag_at != 0) begin
          for (i = 0; i < 8; i = i + 1) name = {name[55:0], wire_out[tag_at+i]};
          with_tag = with_tag + 1;
        end
        cycle = cycle + 7;
        log_packet("transmit", out, name);
        score(p, out, out_vl);
        dropped[p] = 0;
        if (out_vl != 15) begin // the receiver returns the credit at once
          fccl_in[16*out+out_vl] = fccl_in[16*out+out_vl] + blocks(out);
          log_credit("credit-in", out, out_vl, fccl_in[16*out+out_vl]);
        end
      end
    end
  endtask

  task forward(input integer p);
    integer i;
    begin
      {tag, due, offset, length, tag_at, in, vl, flags} = packets[p];
      for (i = 0; i < length; i = i + 1) wire_out[i] = bytes[offset+i];
      {sl, dlid} = {wire_out[1][7:4], wire_out[2], wire_out[3]};
      keyed = vl != 15 && !flags[8] && length >= (flags[7] ? 52 : 12);
      pkey = flags[7] ? {wire_out[50], wire_out[51]} : {wire_out[10], wire_out[11]};
      cycle = due > cycle ? due : cycle + 1;
      log_packet("receive", in, tag);
      dropped[p] = 1;
      if (flags[6:3] == 0 && length <= longest(in) && dlid != 0 && (vl == 15 ? flags[8:7] == 0 : vl < vls(in)) && passes(in, 0))
        for (i = 1; i <= IB_PORTS; i = i + 1)
          if (i != in && (dlid < 'hc000 ? dlid < IB_LFT && lft[dlid] == i : dlid - 'hc000 < IB_MFT && mft[dlid-'hc000][i]))
            send(p, i);
      if (vl < vls(in)) begin
        fccl_out[16*in+vl] = fccl_out[16*in+vl] + blocks(in);
        log_credit("credit-out", in, vl, fccl_out[16*in+vl]);
      end
    end
  endtask

  `define LOAD(name, memory, first) begin $sformat(path, "%0s/%0s", dir, name); $readmemh(path, memory, first); end

  integer header, c, n, port, left;
  initial begin
    if (!$value$plusargs("dir=%s", dir)) dir = ".";
    `LOAD("lft.hex", lft, 0)
    `LOAD("mft.hex", mft, 0)
    `LOAD("ports.hex", ports, 1)
    `LOAD("index.hex", index, 1)
    `LOAD("sl2vl.hex", sl2vl, 16)
    if (IB_SL2VL_BY_INPUT) `LOAD("sl2vl_by_input.hex", by_input, 0)
    `LOAD("buffers.hex", buffers, 16)
    if (IB_ORGANISATION != 0) `LOAD("core_buffers.hex", inner, 0)
    `LOAD("vlarb.hex", vlarb, 128)
    `LOAD("pkeys.hex", pkeys, IB_PKEYS)
    `LOAD("packets.hex", packets, 0)
    `LOAD("bytes.hex", bytes, 0)
    `LOAD("expected.hex", expected, 0)
    `LOAD("drops.hex", drops, 0)
    for (n = 16; n < 16 * IB_PORTS + 16; n = n + 1) {fccl_out[n], fccl_in[n]} = {buffers[n][27:16], buffers[n][11:0]};
    for (n = 0; n < IB_EXPECTED; n = n + 1) seen[n] = 0;

    $sformat(path, "%0s/header.trace", dir);
    header = $fopen(path, "r");
    if (header == 0) $fatal(1, "there is no export here; give +dir=DIR");
    if (!$value$plusargs("trace=%s", path)) path = "rtl.trace";
    trace = $fopen(path, "w");
    if (trace == 0) $fatal(1, "cannot write %0s", path);
    for (c = $fgetc(header); c != -1; c = $fgetc(header)) $fwrite(trace, "%c", c);

    left = IB_PACKETS;
    for (n = 0; left > 0; n = n + 1)
      for (port = 1; port <= IB_PORTS; port = port + 1)
        if (n < index[port][95:64]) begin
          forward(index[port][127:96] + n);
          left = left - 1;
        end

    for (n = 0; n < IB_EXPECTED; n = n + 1)
      if (!seen[n] && !expected[n][0]) $fatal(1, "packet %0d never left port %0d", expected[n][75:44], expected[n][27:20]);
    for (n = 0; n < IB_DROPS; n = n + 1)
      if (drops[n][19:12] == 0) begin
        if (!drops[n][0] && !dropped[drops[n][51:20]]) $fatal(1, "packet %0d was not dropped", drops[n][51:20]);
        dropped[drops[n][51:20]] = 0;
      end
    for (n = 0; n < IB_PACKETS; n = n + 1) if (dropped[n]) $fatal(1, "packet %0d was dropped without a reason", n);

    $fdisplay(trace, "end events=%0d status=ok", events);
    $fclose(trace);
    $display("%0d packets met their expected fates; %0d left with a tag", IB_PACKETS, with_tag);
  end
endmodule
