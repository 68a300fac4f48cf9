// An output port. Between packets it grants a queue: VL15 first, and otherwise the VL arbiter's
// pick among the VLs that have credit. Then it sends that queue's beats, with the new VL and VCRC.
module ib_output #(parameter PORT = 0, QUEUES = 36, BEAT = 64, VLS = 8) (
  input  wire                 clk, rst, cfg_here,
  input  wire [3:0]           cfg_table,
  input  wire [31:0]          cfg_entry,
  input  wire [255:0]         cfg_word,
  input  wire [4:0]           block_bits,
  input  wire                 requested,
  input  wire [29*QUEUES-1:0] requests,
  output reg  [31:0]          source,
  input  wire [8*BEAT+18:0]   beat,
  input  wire                 rx_update,
  input  wire [3:0]           rx_update_vl,
  input  wire [11:0]          rx_fccl,
  output wire                 tx_valid, tx_last, tx_bad,
  output wire [15:0]          tx_bytes,
  output reg  [8*BEAT-1:0]    tx_data,
  input  wire                 tx_ready,
  input  wire [3:0]           update_vl,
  output wire [11:0]          tx_fctbs
);
  reg [12*VLS-1:0]     fccl, fctbs; // by VL
  reg [16*(VLS+1)-1:0] turn;        // by data VL, and then for VL15: the queue at which its round robin starts
  reg                  sending;
  assign tx_fctbs = fctbs[12*update_vl +: 12];

  // Each VL's candidate is the first queue that requests it, from its turn on. A data VL is ready if that packet has credit.
  reg [VLS:0]          wanted;
  reg [15:0]           ready;
  reg [16*(VLS+1)-1:0] candidates, lengths;
  int                  q, v;
  always @* begin
    {wanted, ready, candidates, lengths, q, v} = 0;
    if (requested && !sending) begin
      for (q = 0; q < QUEUES; q++) if (requests[29*q+20 +: 9] == {1'b1, 8'(PORT)})
        for (v = 0; v <= VLS; v++) if (requests[29*q+16 +: 4] == (v < VLS ? 4'(v) : 15))
          if (!wanted[v] || candidates[16*v +: 16] < turn[16*v +: 16] && 16'(q) >= turn[16*v +: 16])
            {wanted[v], candidates[16*v +: 16], lengths[16*v +: 16]} = {1'b1, 16'(q), requests[29*q +: 16]};
      for (v = 0; v < VLS; v++)
        ready[v] = wanted[v] && fccl[12*v +: 12] - fctbs[12*v +: 12] - 12'(credit_blocks(lengths[16*v +: 16], block_bits)) <= 12'd2048;
    end
  end

  wire        picked;
  wire [3:0]  picked_vl;
  wire        management = wanted[VLS];
  wire        grant = management || picked;
  wire [3:0]  winner = management ? 4'(VLS) : picked_vl;
  wire [15:0] winning_queue = candidates[16*winner +: 16], winning_length = lengths[16*winner +: 16];
  ib_vlarb arbiter (.charge(picked && !management), .words(32'(winning_length) / 4), .*);

  // The packet that is being sent. Its VCRC may straddle two beats, and is spoiled if the packet is bad.
  reg  [3:0]        vl;
  reg  [15:0]       length, offset, crc;
  wire [15:0]       next_crc;
  wire [15:0]       upto = beat[8*BEAT +: 16];
  wire [15:0]       vcrc_at = length - 2;
  wire [15:0]       covered = !tx_valid || offset > vcrc_at ? 0 : vcrc_at - offset;
  wire [8*BEAT-1:0] data = offset == 0 ? {beat[8*BEAT-1:8], vl, beat[3:0]} : beat[8*BEAT-1:0];
  wire [15:0]       vcrc = tx_bad ? next_crc : ~next_crc;
  ib_vcrc #(.BEAT(BEAT)) generator (.bytes(covered), .*);
  assign {tx_valid, tx_last, tx_bad} = sending && beat[8*BEAT+18] ? beat[8*BEAT+16 +: 3] : 0;
  assign tx_bytes = tx_valid ? upto - offset : 0;
  always @* begin
    tx_data = tx_valid ? data : 0;
    for (int b = 0; b < 2; b++)
      if (tx_valid && vcrc_at + 16'(b) - offset < 16'(BEAT)) tx_data[8*16'(vcrc_at + 16'(b) - offset) +: 8] = vcrc[8*b +: 8];
  end

  wire active = rst || cfg_here || rx_update || grant || sending;
  always @(posedge clk) if (active) begin
    if (grant) begin
      {sending, source, length, offset, crc} <= {1'b1, 32'(winning_queue), winning_length, 16'd0, 16'hffff};
      vl <= management ? 15 : picked_vl;
      turn[16*winner +: 16] <= winning_queue + 1;
    end
    if (tx_valid && tx_ready) begin
      {sending, offset, crc} <= {!tx_last, upto, next_crc};
      if (tx_last && vl != 15) fctbs[12*vl +: 12] <= fctbs[12*vl +: 12] + 12'(credit_blocks(upto, block_bits));
    end
    if (rx_update) fccl[12*rx_update_vl +: 12] <= rx_fccl;

    if (cfg_here && cfg_table == TABLE_BUFFERS && cfg_entry < VLS) fccl[12*cfg_entry +: 12] <= cfg_word[11:0];
    if (rst) {sending, source} <= 0;
    if (rst) {fccl, fctbs, turn} <= 0;
  end
endmodule
