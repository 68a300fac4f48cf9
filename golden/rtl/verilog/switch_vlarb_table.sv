// One table of the arbiter: a weighted round robin over 64 entries.
module ib_vlarb_table (
  input  wire         clk, rst, load,
  input  wire [31:0]  cfg_entry,
  input  wire [255:0] cfg_word,
  input  wire [15:0]  ready,
  output reg          picked,
  output wire [3:0]   picked_vl,
  input  wire         charge,
  input  wire [31:0]  words
);
  reg        [4*64-1:0] vls;
  reg        [8*64-1:0] weights;
  reg        [5:0]      current, next;
  reg signed [31:0]     left; // words that the current entry may still send

  // The next entry with a ready VL, wrapping round, with the current one last.
  int e;
  always @* begin
    {picked, next, e} = 0;
    if (ready != 0)
      for (e = 0; e < 64; e++)
        if (weights[8*e +: 8] != 0)
          if (ready[vls[4*e +: 4]] && (!picked || next <= current && 6'(e) > current)) {picked, next} = {1'b1, 6'(e)};
  end
  wire       stays = left > 0 && ready[vls[4*current +: 4]];
  wire [5:0] entry = stays ? current : next;
  assign picked_vl = vls[4*entry +: 4];

  always @(posedge clk)
    if (rst) begin
      {vls, weights} <= 0;
      {current, left} <= {6'd63, 32'd0};
    end else if (load) begin
      vls[4*cfg_entry[5:0] +: 4] <= cfg_word[11:8];
      weights[8*cfg_entry[5:0] +: 8] <= cfg_word[7:0];
    end else if (charge) begin
      current <= entry;
      left <= (stays ? left : 16 * weights[8*entry +: 8]) - words;
    end
endmodule
