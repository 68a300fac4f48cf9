// An input port. Its first stage gathers the header for the lookup, and checks the VCRC. Its
// second puts the beats in their VL's queue, and announces the packet or cancels it.
module ib_input #(parameter BEAT = 64, VLS = 8, STAGES = 0) (
  input  wire                  clk, rst,
  input  wire                  rx_valid, rx_last, rx_bad, rx_update,
  input  wire [15:0]           rx_bytes,
  input  wire [8*BEAT-1:0]     rx_data,
  input  wire [3:0]            rx_update_vl,
  input  wire [11:0]           rx_fctbs,
  // The tables.
  input  wire [7:0]            data_vls,
  input  wire [4:0]            block_bits,
  output wire                  lookup,
  output wire [63:0]           lrh,
  output wire [15:0]           pkey,
  input  wire                  routable, cut_through,
  // The queues.
  input  wire [32*(VLS+1)-1:0] free,
  output wire                  put, put_last, put_bad, announce, cancel,
  output wire [3:0]            put_vl,
  output wire [15:0]           put_upto, put_length,
  output reg  [8*BEAT-1:0]     put_data,
  // The credit counts.
  output wire                  count,
  output reg  [15:0]           count_length,
  output reg                   repair,
  output reg  [3:0]            repair_vl,
  output reg  [11:0]           repair_fctbs
);
  // The extra stages delay all that comes in alike.
  wire [8*BEAT+35:0] pins [0:STAGES];
  assign pins[0] = {rx_valid, rx_last, rx_bad, rx_bytes, rx_data, rx_update, rx_update_vl, rx_fctbs};
  for (genvar s = 0; s < STAGES; s++) begin : stage
    reg [8*BEAT+35:0] delayed;
    always @(posedge clk) delayed <= rst ? 0 : pins[s];
    assign pins[s+1] = delayed;
  end
  wire              valid, last, bad, update;
  wire [15:0]       bytes, update_fields;
  wire [8*BEAT-1:0] data;
  assign {valid, last, bad, bytes, data, update, update_fields} = pins[STAGES];

  // First stage. The header runs to the end of the P_Key, which a GRH puts 40 bytes later.
  localparam [15:0] GOOD_RESIDUE = 16'h556f; // what a packet and its right VCRC leave in the register
  reg  [15:0]     offset, crc;
  reg  [8*52-1:0] gathered;
  wire [15:0]     next_crc;
  wire [15:0]     upto = offset + bytes;
  wire [8*52-1:0] header = (offset == 0 ? 0 : gathered) | (8*52)'(data) << 8*offset;
  wire [15:0]     header_bytes = header[9:8] == 3 ? 52 : 12;
  assign lookup = valid && offset < header_bytes && (upto >= header_bytes || last);
  assign lrh = header[63:0];
  assign pkey = upto < header_bytes ? 'hffff : header_bytes == 52 ? {header[8*50 +: 8], header[8*51 +: 8]} : {header[8*10 +: 8], header[8*11 +: 8]};
  ib_vcrc #(.BEAT(BEAT)) vcrc (.bytes(valid ? bytes : 16'd0), .*);

  reg        held, held_last, damaged, looked_up; // the beat in the second stage
  reg [15:0] held_offset;
  always @(posedge clk)
    if (rst) {offset, crc, held, repair} <= {16'd0, 16'hffff, 2'b00};
    else if (valid || held || update || repair) begin
      {held, repair, repair_vl, repair_fctbs} <= {valid, update, update_fields};
      if (valid) begin
        offset <= last ? 0 : upto;
        crc <= last ? 'hffff : next_crc;
        gathered <= header;
        {held_last, looked_up, held_offset, count_length, put_data} <= {last, lookup, offset, upto, data};
        damaged <= bad || next_crc != GOOD_RESIDUE;
      end
    end

  // Second stage. Room and the output's credit are checked for the length that the LRH states,
  // so a packet that runs on is cut off there.
  reg  had_room, announced;
  wire operational = put_vl == 15 || 8'(put_vl) < data_vls;
  wire has_room = held_offset != 0 ? had_room
                : put_vl == 15 ? credit_blocks(put_length, 6) <= free[32*VLS +: 32]
                : operational && credit_blocks(put_length, block_bits) <= free[32*put_vl +: 32];
  wire sound = held_last && !damaged && count_length == put_length;
  assign put_vl = gathered[7:4];
  assign put_length = 16'({gathered[34:32], gathered[47:40], 2'd2});
  assign put = held && has_room && held_offset < put_length;
  assign put_last = held_last || count_length >= put_length;
  assign put_upto = count_length < put_length ? count_length : put_length;
  assign put_bad = put_last && !sound;
  assign announce = put && !announced && (put_last ? sound : looked_up && cut_through) && routable;
  assign cancel = put && put_last && !announced && !announce;
  // An overrun's blocks are not counted until an update repairs them.
  assign count = held && held_last && operational && put_vl != 15 && (has_room || !sound);

  always @(posedge clk)
    if (rst) announced <= 0;
    else if (held) {had_room, announced} <= {has_room, !held_last && (announced || announce)};
endmodule
