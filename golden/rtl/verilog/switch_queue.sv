// The input buffer of one VL: a FIFO of beats, and a FIFO of the packets that have been announced.
// The first packet requests its outputs one after another, and is read once for each.
module ib_queue #(parameter VL = 0, PORTS = 4, BEAT = 64, BUFFER = 65536) (
  input  wire               clk, rst, cfg_here,
  input  wire [3:0]         cfg_table,
  input  wire [31:0]        cfg_entry,
  input  wire [255:0]       cfg_word,
  input  wire [7:0]         data_vls,
  input  wire [4:0]         block_bits,
  output reg  [31:0]        free,       // credit blocks
  input  wire               put, put_last, put_bad,
  input  wire [3:0]         put_vl,
  input  wire [15:0]        put_upto,   // the packet's bytes up to the end of this beat
  input  wire [8*BEAT-1:0]  put_data,
  input  wire               announce,   // the packet may request its outputs
  input  wire               cancel,     // with the last beat: forget the packet
  input  wire [15:0]        put_length,
  input  wire [PORTS-1:0]   outputs,
  input  wire [4*PORTS-1:0] output_vls,
  output reg  [28:0]        request,
  output wire [8*BEAT+18:0] beat,
  input  wire               take
);
  // At worst, every packet fills one block of 64 bytes. Pointers have a bit more, to tell full from empty.
  localparam BLOCKS = BUFFER < 128 ? 2 : BUFFER / 64;
  localparam P = $clog2(BLOCKS), B = $clog2(BLOCKS * ((63 + BEAT) / BEAT));
  reg [8*BEAT+17:0]  beats   [0:2**B-1];
  reg [5*PORTS+15:0] packets [0:2**P-1];
  reg [B:0]          write, write_start, read, read_start;
  reg [P:0]          newest, oldest;
  reg [PORTS-1:0]    served; // outputs that have had the first packet

  wire [PORTS-1:0]   members;
  wire [4*PORTS-1:0] member_vls;
  wire [15:0]        length;
  assign {members, member_vls, length} = packets[oldest[P-1:0]];
  wire [PORTS-1:0] waiting = oldest == newest ? 0 : members & ~served;
  wire [PORTS-1:0] lowest = waiting & -waiting;
  always @* begin
    request = 0;
    for (int out = 0; out < PORTS; out++) if (lowest[out]) request = {1'b1, 8'(out), member_vls[4*out +: 4], length};
  end

  assign beat = {read != write, beats[read[B-1:0]]};
  wire       mine = put && put_vl == 4'(VL);
  wire       stored = mine && put_last && !cancel;
  wire       copied = take && beat[8*BEAT+17];
  wire       released = copied && waiting == lowest;
  wire [4:0] bits = VL == 15 ? 6 : block_bits;
  wire       active = rst || cfg_here || mine || take;

  always @(posedge clk) if (active) begin
    if (mine) begin
      beats[write[B-1:0]] <= {put_last, put_bad, put_upto, put_data};
      write <= cancel ? write_start : write + 1;
      if (stored) write_start <= write + 1;
      if (announce) packets[newest[P-1:0]] <= {outputs, output_vls, put_length};
      if (announce) newest <= newest + 1;
    end
    if (released) begin
      {read, read_start} <= {2{read + 1'b1}};
      oldest <= oldest + 1;
      served <= 0;
    end else if (copied) begin
      read <= read_start;
      served <= served | lowest;
    end else if (take) read <= read + 1;
    free <= free - (stored ? credit_blocks(put_upto, bits) : 0) + (released ? credit_blocks(beat[8*BEAT +: 16], bits) : 0);

    if (cfg_here && cfg_table == TABLE_BUFFERS && cfg_entry == VL && (VL == 15 || VL < data_vls)) free <= cfg_word[95:64] >> bits;
    if (rst) {write, write_start, read, read_start, newest, oldest, served, free} <= 0;
  end
endmodule
