// The far end of one port's link, when the bench runs an export. It sends the port's packets as
// credit allows, and takes in what the design sends and returns its credit.
module ib_partner #(parameter PORT = 1) (
  input wire        clk, running,
  input wire        packet_left, update_left,
  input wire [3:0]  packet_vl, update_vl,
  input wire [15:0] packet_length,
  input wire [11:0] update_fccl,
  output reg        busy = 1, // it will send something, without waiting for the design
  output reg        done = 0  // all its packets are sent, their credit is back, and all that it expects has come
);
  localparam IGNORE_CREDIT = 2, BAD_END = 3, GRH = 7, NO_BTH = 8; // bits of a packet's flags
  localparam UPDATE_BLOCKS = 4; // the credit that is worth an update while more is draining

  // The sender, by VL.
  integer next [0:15];                    // its next word of packets.hex, or else end_word
  integer end_word;
  reg [11:0] fctbs [0:15], fccl [0:15], first_fccl [0:15];
  reg [15:0] owes_fctbs = 0;              // it has ignored credit since its last update

  // The receiver, by VL, in blocks.
  integer held [0:15], drained [0:15];    // in the buffer; out of it, and not yet in an update
  reg [11:0] granted [0:15];
  integer expected;                       // the packets that may still come
  integer drain_vl = 0;
  longint drain_ticks = 0;

  // What is on the wire, with times from the start of this cycle.
  longint head = 0, tail = 0, spaced = 0;
  integer sent = 0;
  reg updating = 0;
  reg [63:0] tag, due;
  reg [31:0] offset;
  reg [15:0] length = 0, tag_at;
  reg [7:0] input_port;
  reg [3:0] vl;
  reg [11:0] flags;

  function integer blocks(input integer n);
    blocks = (n + ib_bench.block[PORT] - 1) / ib_bench.block[PORT];
  endfunction

  function [7:0] byte_at(input integer i);
    byte_at = ib_bench.offline.bytes[offset + i];
  endfunction

  function integer find(input integer from, input [3:0] lane);
    reg [215:0] word;
    integer i;
    begin
      find = end_word;
      for (i = from; i < find; i = i + 1) begin
        word = ib_bench.offline.packets[i];
        if (word[15:12] == lane) find = i;
      end
    end
  endfunction

  task begin_run;
    reg [127:0] index;
    reg [95:0] buffer;
    integer v;
    begin
      index = ib_bench.offline.index[PORT];
      end_word = index[127:96] + index[95:64];
      expected = index[31:0];
      for (v = 0; v < 16; v = v + 1) begin
        buffer = ib_bench.offline.buffers[16 * (PORT - 1) + v];
        next[v] = find(index[127:96], v);
        {fctbs[v], fccl[v], first_fccl[v], granted[v]} = {12'd0, buffer[27:16], buffer[27:16], buffer[11:0]};
        {held[v], drained[v]} = 0;
      end
    end
  endtask

  // The VLs take turns to drain a block, at the host's rate.
  task drain(input [15:0] paused);
    integer idle, cost;
    begin
      cost = ib_bench.offline.drain[PORT];
      drain_ticks = drain_ticks + 1000;
      for (idle = 0; idle < ib_bench.vls[PORT] && drain_ticks >= cost; idle = idle + 1) begin
        drain_vl = (drain_vl + 1) % ib_bench.vls[PORT];
        if (held[drain_vl] != 0 && !paused[drain_vl]) begin
          held[drain_vl] = held[drain_vl] - 1;
          drained[drain_vl] = drained[drain_vl] + 1;
          drain_ticks = drain_ticks - cost;
          idle = -1;
        end
      end
      if (drain_ticks >= cost) drain_ticks = 0;
    end
  endtask

  // Puts an update on the wire if one is due, or else the earliest packet that has credit.
  task choose(input [15:0] withheld);
    reg [215:0] word;
    reg [11:0] left;
    integer v, best;
    begin
      {busy, done, best} = {1'b0, expected <= 0, -32'sd1};
      for (v = 15; v >= 0; v = v - 1) begin
        if (owes_fctbs[v] || !withheld[v] && (drained[v] >= UPDATE_BLOCKS || drained[v] != 0 && held[v] == 0)) {updating, vl} = {1'b1, v[3:0]};
        if (held[v] != 0 || drained[v] != 0) busy = 1;
        left = fccl[v] - fctbs[v];
        if (next[v] != end_word || left < first_fccl[v]) done = 0;
        if (next[v] != end_word) begin
          word = ib_bench.offline.packets[next[v]];
          left = left - blocks(word[55:40]);
          if (v >= ib_bench.vls[PORT] || word[IGNORE_CREDIT] || left <= 2048) begin
            busy = 1;
            if (word[151:88] <= ib_bench.cycle && (best < 0 || next[v] < best)) best = next[v];
          end
        end
      end
      if (updating) tail = tail + (IB_UPDATE_BYTES + ib_bench.framing[PORT]) * ib_bench.byte_time[PORT];
      else if (best >= 0) begin_packet(best);
      else tail = ib_bench.cycle_time[PORT]; // nothing starts before the next cycle
      if (updating) busy = 1;
    end
  endtask

  task begin_packet(input integer index);
    begin
      {tag, due, offset, length, tag_at, input_port, vl, flags} = ib_bench.offline.packets[index];
      next[vl] = find(index + 1, vl);
      if (vl < ib_bench.vls[PORT]) begin
        fctbs[vl] = fctbs[vl] + blocks(length);
        owes_fctbs[vl] = flags[IGNORE_CREDIT];
      end
      head = ib_max(tail, spaced);
      tail = head + (length + ib_bench.framing[PORT]) * ib_bench.byte_time[PORT];
      spaced = head + ib_bench.spacing[PORT] * ib_bench.byte_time[PORT];
      sent = 0;
    end
  endtask

  task send_update;
    begin
      if (!ib_bench.offline.withheld[PORT][vl]) begin
        granted[vl] = granted[vl] + drained[vl];
        drained[vl] = 0;
      end
      {updating, owes_fctbs[vl]} = 0;
      ib_bench.drive_update(PORT, vl, granted[vl], fctbs[vl]);
      ib_bench.log(PORT, vl);
      $fdisplay(ib_bench.trace, "credit-in - fccl=%0d fctbs=%0d", granted[vl], fctbs[vl]);
    end
  endtask

  // Drives the next beat, once its last byte is in.
  task send_beat;
    reg [8*IB_BEAT-1:0] data;
    integer i, n;
    begin
      n = length - sent < IB_BEAT ? length - sent : IB_BEAT;
      if (head + (ib_bench.framing[PORT] + sent + n) * ib_bench.byte_time[PORT] <= 0) begin
        if (sent == 0) log_packet;
        data = 0;
        for (i = 0; i < n; i = i + 1) data[8*i +: 8] = byte_at(sent + i);
        sent = sent + n;
        ib_bench.drive_beat(PORT, data, n, sent == length, flags[BAD_END]);
      end
    end
  endtask

  task log_packet;
    reg [63:0] sum;
    reg [15:0] pkey;
    integer i;
    begin
      sum = (IB_SUM_START ^ byte_at(0) & 8'h0f) * IB_SUM_FACTOR;
      for (i = 1; i < length - 2; i = i + 1) sum = (sum ^ byte_at(i)) * IB_SUM_FACTOR;
      if (tag_at != 0) ib_bench.offline.remember(sum[62:0], tag);
      ib_bench.log(PORT, vl);
      $fwrite(ib_bench.trace, "receive host%0d:%0d len=%0d slid=%0d dlid=%0d sl=%0d sum=%0d vcrc=%0d head=%0d tail=%0d",
              tag[63:48], tag[47:0], length, {byte_at(6), byte_at(7)}, {byte_at(2), byte_at(3)}, byte_at(1) >> 4,
              sum[62:0], {byte_at(length - 2), byte_at(length - 1)}, ib_bench.tick(PORT, head), ib_bench.tick(PORT, tail));
      i = flags[GRH] ? 50 : 10;
      pkey = vl != 15 && !flags[NO_BTH] && length >= i + 2 ? {byte_at(i), byte_at(i + 1)} : 16'hffff;
      if (pkey != 16'hffff) $fwrite(ib_bench.trace, " pkey=0x%h", pkey);
      for (i = IGNORE_CREDIT; i <= NO_BTH; i = i + 1)
        if (flags[i]) log_flag(i, (flags & (1 << i) - 1) >> IGNORE_CREDIT == 0);
      $fwrite(ib_bench.trace, "\n");
    end
  endtask

  task log_flag(input integer flag, input first);
    begin
      if (first) $fwrite(ib_bench.trace, " flags=");
      else $fwrite(ib_bench.trace, ",");
      case (flag)
        2: $fwrite(ib_bench.trace, "ignore-credit");
        3: $fwrite(ib_bench.trace, "bad-end");
        4: $fwrite(ib_bench.trace, "bad-crc");
        5: $fwrite(ib_bench.trace, "bad-lver");
        6: $fwrite(ib_bench.trace, "bad-length");
        7: $fwrite(ib_bench.trace, "grh");
        default: $fwrite(ib_bench.trace, "no-bth");
      endcase
    end
  endtask

  // A cycle of a port that has a link. With nothing to do, it waits for the design.
  task step;
    longint period;
    begin
      if (update_left) fccl[update_vl] = update_fccl;
      if (packet_left) expected = expected - 1;
      if (packet_left && packet_vl < ib_bench.vls[PORT]) held[packet_vl] = held[packet_vl] + blocks(packet_length);
      drain(ib_bench.offline.paused[PORT]);
      if (!updating && sent == length) choose(ib_bench.offline.withheld[PORT]);
      if (updating && tail <= 0) send_update;
      else if (sent != length) send_beat;
      // What follows straight after may have begun before its turn at the pins.
      period = ib_bench.cycle_time[PORT];
      head = head - period;
      tail = ib_max(tail - period, -4 * period);
      spaced = ib_max(spaced - period, -4 * period);
    end
  endtask

  always @(negedge clk) if (running && (busy || packet_left || update_left)) begin
    if (!ib_bench.cabled(PORT)) {busy, done} = 2'b01;
    else begin
      if (ib_bench.cycle == 0) begin_run;
      step;
    end
  end
endmodule
