// An input's copy of the tables. In the cycle after a lookup, it gives the outputs that take
// the packet, and its VL on each. A packet that the drop rules of docs/timing.md forbid has none.
module ib_tables #(parameter PORT = 0, PORTS = 4, LIDS = 49152, GROUPS = 16384, PKEYS = 128) (
  input  wire               clk, rst, cfg_valid,
  input  wire [3:0]         cfg_table,
  input  wire [31:0]        cfg_port, cfg_entry, cfg_index,
  input  wire [255:0]       cfg_word,
  output wire [7:0]         data_vls,   // of this port; 0 without a link
  output reg  [4:0]         block_bits, // its credit block has 2**block_bits bytes
  input  wire               lookup,
  input  wire [63:0]        lrh,
  input  wire [15:0]        pkey,
  output reg  [PORTS-1:0]   outputs,
  output reg  [4*PORTS-1:0] output_vls,
  output reg                cut_through
);
  reg [8*PORTS-1:0] vls;
  reg [15:0]        mtu      [0:PORTS-1];
  reg [63:0]        link     [0:PORTS-1];       // a byte takes link[63:32] / link[31:0] ticks
  reg [PORTS-1:0]   keeps_up;                   // outputs that are no faster than this input
  reg [31:0]        egress   [0:16*PORTS-1];    // bytes, by output and VL
  reg [3:0]         sl2vl    [0:16*PORTS-1];    // by output and SL
  reg [19:0]        pkeys    [0:PKEYS*PORTS-1]; // by port and entry
  reg [95:0]        core     [0:15];            // by VL: the sizes of another organisation's buffers, or 0
  reg [7:0]         lft      [0:LIDS-1];
  reg [PORTS-1:0]   mft      [0:GROUPS-1];
  reg [31:0]        lids, groups, keys;         // how many entries were loaded
  reg               has_core;
  assign data_vls = vls[8*PORT +: 8];

  always @(posedge clk)
    if (rst) begin
      vls <= 0;
      {block_bits, lids, groups, keys, has_core} <= 0;
    end else if (cfg_valid) case (cfg_table)
      TABLE_PORTS: begin
        vls[8*cfg_port +: 8] <= cfg_word[63:56];
        mtu[cfg_port] <= cfg_word[55:40];
        for (int b = 6; b <= 16; b++) if (cfg_port == PORT && cfg_word[8+b]) block_bits <= 5'(b);
      end
      TABLE_LINKS: link[cfg_port] <= cfg_word[127:64];
      TABLE_BUFFERS: begin
        egress[cfg_index] <= cfg_word[63:32];
        keeps_up[cfg_port] <= 64'(link[PORT][63:32]) * link[cfg_port][31:0] <= 64'(link[cfg_port][63:32]) * link[PORT][31:0];
      end
      TABLE_LFT:            begin lft[cfg_index] <= cfg_word[7:0]; lids <= cfg_index + 1; end
      TABLE_MFT:            begin mft[cfg_index] <= cfg_word[PORTS:1]; groups <= cfg_index + 1; end
      TABLE_SL2VL:          sl2vl[cfg_index] <= cfg_word[3:0];
      TABLE_SL2VL_BY_INPUT: if (cfg_entry / 16 == PORT) sl2vl[16*cfg_port + cfg_entry%16] <= cfg_word[3:0];
      TABLE_PKEYS:          begin pkeys[PKEYS*cfg_port + cfg_entry] <= cfg_word[19:0]; keys <= cfg_entry + 1; end
      TABLE_CORE_BUFFERS:   begin core[cfg_index] <= cfg_word[95:0]; has_core <= 1; end
      default: ;
    endcase

  wire [3:0]  vl = lrh[7:4], lver = lrh[3:0], sl = lrh[15:12];
  wire [1:0]  lnh = lrh[9:8];
  wire [31:0] dlid = 32'({lrh[23:16], lrh[31:24]});
  wire [31:0] length = 32'({lrh[34:32], lrh[47:40], 2'd2});
  wire        raw = lnh < 2, unicast = dlid < 'hc000;

  wire well_formed = lver == 0 && dlid != 0 && (vl == 15 ? lnh == 2 : 8'(vl) < data_vls)
                  && length >= (raw ? 22 : 26) && length <= 32'(mtu[PORT]) + 126;

  // The tables number ports from 1. Port 0, the switch itself, shifts out, and so does 255, which is no route.
  wire [PORTS:0]   unicast_port = (PORTS+1)'(1) << lft[dlid];
  wire [PORTS-1:0] members = unicast ? (dlid < lids ? unicast_port[PORTS:1] : 0)
                           : dlid != 'hffff && dlid - 'hc000 < groups ? mft[dlid - 'hc000] : 0;

  // A full member's entry passes any key of its partition. A limited one passes limited keys in, and full keys out.
  function automatic partition_passes(input int at, input leaving);
    reg        open_out, open_in, open, used;
    reg [15:0] key;
    partition_passes = vl == 15 || raw;
    for (int e = 0; e < PKEYS; e++) if (e < keys) begin
      {open_out, open_in, open, used, key} = pkeys[PKEYS*at + e];
      if (open || (leaving ? open_out : open_in)) partition_passes = 1;
      if (used && key[14:0] == pkey[14:0] && (key[15] || pkey[15] == leaving)) partition_passes = 1;
    end
  endfunction

  function automatic [3:0] vl_at(input int out);
    vl_at = vl == 15 ? 15 : sl2vl[16*out + 32'(sl)];
  endfunction

  function automatic output_takes(input int out, input [3:0] out_vl);
    output_takes = vl == 15 ? vls[8*out +: 8] != 0 : 8'(out_vl) < vls[8*out +: 8];
    if (length > (vl == 15 ? 256 : 32'(mtu[out])) + 126 || length > egress[16*out + 32'(out_vl)]) output_takes = 0;
    for (int b = 0; b < 3; b++)
      if (has_core && core[out_vl][32*b +: 32] != 0 && length > core[out_vl][32*b +: 32]) output_takes = 0;
    if (!partition_passes(out, 1)) output_takes = 0;
  endfunction

  always @(posedge clk) if (lookup) begin
    outputs <= 0;
    output_vls <= 0;
    cut_through <= unicast && vl != 15 && (members & keeps_up) != 0;
    if (well_formed && partition_passes(PORT, 0))
      for (int out = 0; out < PORTS; out++) if (members[out] && out != PORT) begin
        outputs[out] <= output_takes(out, vl_at(out));
        output_vls[4*out +: 4] <= vl_at(out);
      end
  end
endmodule
