// The output of one port: it takes beats and credit updates at the pace of the link, and writes their lines of the trace.
module ib_monitor #(parameter PORT = 1) (
  input  wire                 clk, link_up,
  input  wire                 valid, last, bad,
  input  wire [15:0]          bytes,
  input  wire [8*IB_BEAT-1:0] data,
  output wire                 ready,
  input  wire                 update,
  input  wire [3:0]           vl,
  input  wire [11:0]          fccl, fctbs,
  output reg                  update_ready = 0,
  // What left in the last cycle.
  output reg                  packet_left = 0,
  output reg                  update_left = 0,
  output reg  [3:0]           packet_vl, update_vl,
  output reg  [15:0]          packet_length,
  output reg  [11:0]          update_fccl
);
  localparam AHEAD = 4; // the cycles by which beats after the first may be ahead of the wire

  // Times on the wire, from the start of this cycle.
  longint free = 0;   // the end of what was sent last
  longint spaced = 0; // the earliest start of the next data packet
  longint head;       // the start of the packet that is leaving
  longint start;      // the cycle of that

  integer length = 0; // so far; 0 between packets
  reg [63:0] lrh, sum;
  reg [15:0] vcrc;    // the last two bytes, which are not yet in the sum
  reg failed = 0;     // after an underrun, nothing more is taken

  reg ready_alone = 0, ready_after_update = 0;
  assign ready = update && update_ready ? ready_after_update : ready_alone;

  function longint wire_time(input integer n);
    wire_time = (n + ib_bench.framing[PORT]) * ib_bench.byte_time[PORT];
  endfunction

  // Returns when the wire needs the next beat.
  function longint needed(input integer sent);
    needed = head + sent * ib_bench.byte_time[PORT];
  endfunction

  task take_update;
    begin
      if (^vl === 1'bx) unknown("tx_update_vl");
      else if (^fccl === 1'bx) unknown("tx_fccl");
      else if (^fctbs === 1'bx) unknown("tx_fctbs");
      ib_bench.log(PORT, vl);
      $fdisplay(ib_bench.trace, "credit-out - fccl=%0d fctbs=%0d head=%0d tail=%0d", fccl, fctbs,
                ib_bench.tick(PORT, free), ib_bench.tick(PORT, free + wire_time(IB_UPDATE_BYTES)));
      free = free + wire_time(IB_UPDATE_BYTES);
      {update_left, update_vl, update_fccl} <= {1'b1, vl, fccl};
    end
  endtask

  task take_beat;
    integer i, n;
    begin
      n = last ? bytes : IB_BEAT;
      if (^last === 1'bx) unknown("tx_last");
      else if (^n === 1'bx) unknown("tx_bytes");
      else if (last && ^bad === 1'bx) unknown("tx_bad");
      if (n < 1 || n > IB_BEAT) $fatal(1, "cycle %0d, port %0d: tx_bytes is %0d, and a last beat has 1 to %0d", ib_bench.cycle, PORT, n, IB_BEAT);
      if (length == 0) begin_packet;
      for (i = 0; i < n; i = i + 1) begin
        if (length >= 2) sum = (sum ^ (length == 2 ? vcrc[11:8] : vcrc[15:8])) * IB_SUM_FACTOR;
        vcrc = {vcrc[7:0], data[8*i +: 8]};
        length = length + 1;
      end
      if (^{sum, vcrc} === 1'bx) unknown("tx_data");
      if (last || length > IB_LONGEST) end_packet(last && bad, 0);
    end
  endtask

  task begin_packet;
    begin
      head = ib_max(free, spaced);
      spaced = head + ib_bench.spacing[PORT] * ib_bench.byte_time[PORT];
      start = ib_bench.cycle;
      lrh = data[63:0];
      sum = IB_SUM_START;
      if (ib_bench.in_lockstep) ib_bench.lockstep.started(PORT, ib_bench.tick(PORT, head), data);
    end
  endtask

  task end_packet(input bad_end, input underrun);
    begin
      free = head + wire_time(length);
      ib_bench.log(PORT, lrh[7:4]);
      $fwrite(ib_bench.trace, "transmit ");
      ib_bench.offline.log_name(sum[62:0]);
      $fwrite(ib_bench.trace, " len=%0d slid=%0d dlid=%0d sl=%0d sum=%0d vcrc=%0d start=%0d head=%0d tail=%0d",
              length, {lrh[55:48], lrh[63:56]}, {lrh[23:16], lrh[31:24]}, lrh[15:12], sum[62:0], vcrc,
              start, ib_bench.tick(PORT, head), ib_bench.tick(PORT, free));
      if (bad_end) $fwrite(ib_bench.trace, " flags=bad-end");
      if (underrun) $fwrite(ib_bench.trace, " underrun=1");
      $fwrite(ib_bench.trace, "\n");
      {packet_left, packet_vl, packet_length} <= {1'b1, lrh[7:4], length[15:0]};
      failed = underrun;
      length = 0;
    end
  endtask

  task unknown(input string what);
    $fatal(1, "cycle %0d, port %0d: the design drives X or Z on %0s", ib_bench.cycle, PORT, what);
  endtask

  // Moves the times on to the next cycle, and works out what the wire can take in it.
  task next_cycle;
    longint period;
    begin
      period = ib_bench.cycle_time[PORT];
      head = head - period;
      free = ib_max(free - period, 0);
      spaced = ib_max(spaced - period, 0);
      update_ready <= !failed && length == 0 && free < period;
      ready_alone <= !failed && (length == 0 ? ib_max(free, spaced) < period : needed(length) < AHEAD * period);
      ready_after_update <= ib_max(free + wire_time(IB_UPDATE_BYTES), spaced) < period;
    end
  endtask

  // An idle port has nothing to do.
  wire offered = valid !== 0 || update !== 0;
  always @(posedge clk) if (link_up && (offered || !update_ready || free != 0 || spaced != 0 || packet_left || update_left)) begin
    {packet_left, update_left} <= 0;
    if (ib_bench.cabled(PORT)) begin
      if (^valid === 1'bx) unknown("tx_valid");
      else if (^update === 1'bx) unknown("tx_update");
      if (update && update_ready) take_update;
      if (valid && ready) take_beat;
      else if (length != 0 && needed(length) <= 0) end_packet(0, 1);
      next_cycle;
    end
  end
endmodule
