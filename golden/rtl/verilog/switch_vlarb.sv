// The VL arbiter of docs/timing.md. It picks one of the ready data VLs, and is then charged for the packet.
module ib_vlarb (
  input  wire         clk, rst, cfg_here,
  input  wire [3:0]   cfg_table,
  input  wire [31:0]  cfg_entry,
  input  wire [255:0] cfg_word,
  input  wire [15:0]  ready,
  output wire         picked,
  output wire [3:0]   picked_vl,
  input  wire         charge,
  input  wire [31:0]  words // the packet's PktLen
);
  reg        [7:0]  high_limit;
  reg signed [31:0] allowance; // words that the high table may still send while the low one waits
  wire              high_ready, low_ready;
  wire       [3:0]  high_vl, low_vl;
  wire              high = high_ready && (allowance >= 0 || !low_ready);
  wire              load = cfg_here && cfg_table == TABLE_VLARB;
  ib_vlarb_table high_table (.load(load && cfg_entry < 64), .picked(high_ready), .picked_vl(high_vl), .charge(charge && high), .*);
  ib_vlarb_table low_table (.load(load && cfg_entry >= 64), .picked(low_ready), .picked_vl(low_vl), .charge(charge && !high), .*);
  assign picked = high_ready || low_ready;
  assign picked_vl = high ? high_vl : low_vl;

  always @(posedge clk)
    if (cfg_here && cfg_table == TABLE_PORTS) {high_limit, allowance} <= {cfg_word[7:0], 32'd1024 * cfg_word[7:0]};
    else if (charge) allowance <= (!high || allowance < 0 ? 1024 * high_limit : allowance) - (high && high_limit != 255 ? words : 0);
endmodule
