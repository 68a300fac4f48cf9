// Returns an input's credit. An update for a VL is due once it has BATCH new blocks to give.
// Smaller amounts go when the port has had some to give for TIMEOUT cycles.
module ib_credit #(parameter VLS = 8, BATCH = 16, TIMEOUT = 32) (
  input  wire                  clk, rst, link_up, cfg_here,
  input  wire [3:0]            cfg_table,
  input  wire [31:0]           cfg_entry,
  input  wire [255:0]          cfg_word,
  input  wire [4:0]            block_bits,
  input  wire [32*(VLS+1)-1:0] free,
  input  wire                  count,  // a packet has come in
  input  wire [3:0]            put_vl,
  input  wire [15:0]           count_length,
  input  wire                  repair, // an update has come in, with the sender's count of blocks
  input  wire [3:0]            repair_vl,
  input  wire [11:0]           repair_fctbs,
  output reg                   update,
  output reg  [3:0]            update_vl,
  output wire [11:0]           update_fccl,
  input  wire                  update_ready
);
  reg [32*VLS-1:0] received, advertised; // blocks, by VL; received is the specification's ABR
  reg [31:0]       limit, update_limit;
  reg [15:0]       waited;
  reg              owing;

  always @* begin
    {owing, update, update_vl, update_limit} = 0;
    for (int v = VLS - 1; v >= 0; v--) begin
      limit = received[32*v +: 32] + (free[32*v +: 32] < 2048 ? free[32*v +: 32] : 2048);
      if (link_up && $signed(limit - advertised[32*v +: 32]) > 0) begin
        owing = 1;
        if (limit - advertised[32*v +: 32] >= BATCH || waited == TIMEOUT) {update, update_vl, update_limit} = {1'b1, 4'(v), limit};
      end
    end
  end
  assign update_fccl = update_limit[11:0];

  wire [11:0] missed = repair_fctbs - received[32*repair_vl +: 12];
  wire        active = rst || cfg_here || count || repair || owing || waited != 0;

  always @(posedge clk) if (active) begin
    waited <= rst || !owing ? 0 : waited == TIMEOUT ? waited : waited + 1;
    if (count) received[32*put_vl +: 32] <= received[32*put_vl +: 32] + credit_blocks(count_length, block_bits);
    if (repair) received[32*repair_vl +: 32] <= received[32*repair_vl +: 32] + 32'(missed);
    if (update && update_ready) advertised[32*update_vl +: 32] <= update_limit;

    if (cfg_here && cfg_table == TABLE_BUFFERS && cfg_entry < VLS) advertised[32*cfg_entry +: 32] <= 32'(cfg_word[31:16]);
    if (rst) {received, advertised} <= 0;
  end
endmodule
