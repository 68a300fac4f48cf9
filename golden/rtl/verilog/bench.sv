// A test bench for a switch with the pins of pins.svh. Include this file, and define the module ib_design.
// The bench loads the design's tables, drives its ports, and writes the trace that "ibchip golden verify" judges.
//
//   +dir=DIR     the export to run: any that fits the sizes with which the bench was compiled
//   +trace=FILE  the trace to write, rtl.trace by default
//   +quiet=N     the cycles without a packet after which the design is taken to have stopped
//   +waves=FILE  dump all signals as VCD
//   +lockstep    be driven by "ibchip run --rtl", and not by an export
`timescale 1ns/1ps
`include "pins.svh"
/* verilator lint_save */
/* verilator lint_off WIDTH */
`include "bench_common.svh"
`include "bench_monitor.sv"
`include "bench_partner.sv"
`include "bench_offline.sv"
`include "bench_lockstep.sv"

// The design's inputs change at the falling edge of the clock, and its outputs are watched at the
// rising edge. So in each cycle the trace has what comes in before what leaves.
module ib_bench;
  localparam P = IB_PORTS, BITS = 8 * IB_BEAT;

  reg clk = 0, rst = 1, link_up = 0, cfg_valid = 0;
  reg [3:0] cfg_table = 0;
  reg [31:0] cfg_index = 0;
  reg [255:0] cfg_word = 0;
  reg [P-1:0] rx_valid = 0, rx_last = 0, rx_bad = 0, rx_update = 0;
  reg [P*16-1:0] rx_bytes = 0;
  reg [P*BITS-1:0] rx_data = 0;
  reg [P*4-1:0] rx_update_vl = 0;
  reg [P*12-1:0] rx_fccl = 0, rx_fctbs = 0;
  wire cfg_ready;
  wire [P-1:0] tx_valid, tx_ready, tx_last, tx_bad, tx_update, tx_update_ready;
  wire [P*16-1:0] tx_bytes;
  wire [P*BITS-1:0] tx_data;
  wire [P*4-1:0] tx_update_vl;
  wire [P*12-1:0] tx_fccl, tx_fctbs;

  ib_design dut(.*);

  // What each port's monitor has just seen, for its partner.
  wire [P-1:0] packet_left, update_left;
  wire [P*4-1:0] packet_vl, update_vl;
  wire [P*16-1:0] packet_length;
  wire [P*12-1:0] update_fccl;

  for (genvar i = 0; i < P; i = i + 1) begin : port
    ib_monitor #(i + 1) monitor(
      .clk, .link_up, .valid(tx_valid[i]), .ready(tx_ready[i]), .last(tx_last[i]), .bad(tx_bad[i]),
      .bytes(tx_bytes[16*i +: 16]), .data(tx_data[BITS*i +: BITS]),
      .update(tx_update[i]), .update_ready(tx_update_ready[i]), .vl(tx_update_vl[4*i +: 4]),
      .fccl(tx_fccl[12*i +: 12]), .fctbs(tx_fctbs[12*i +: 12]),
      .packet_left(packet_left[i]), .packet_vl(packet_vl[4*i +: 4]), .packet_length(packet_length[16*i +: 16]),
      .update_left(update_left[i]), .update_vl(update_vl[4*i +: 4]), .update_fccl(update_fccl[12*i +: 12]));
  end

  ib_offline offline(.*);
  ib_lockstep lockstep();

  longint cycle = 0;
  reg in_lockstep = 0;
  integer trace;
  longint events = 0;

  // The links, by port. Wire times are whole numbers in a unit of each link's own, so no rate is rounded.
  integer ports = 0;
  integer vls [1:P], block [1:P], framing [1:P], spacing [1:P];
  longint byte_time [1:P], tick_time [1:P], cycle_time [1:P];

  // Ends the cycle.
  task clock;
    begin
      #0.5 clk = 1;
      #0.5 {rx_valid, rx_update} = 0;
      if (link_up) cycle = cycle + 1;
      clk = 0;
    end
  endtask

  task reset;
    begin
      repeat (4) clock;
      rst = 0;
    end
  endtask

  reg cfg_taken = 0;
  always @(posedge clk) cfg_taken <= cfg_valid && cfg_ready;

  // Gives the design a word of a table.
  task configure(input [3:0] which, input [31:0] index, input [255:0] word);
    integer waited;
    begin
      if (which == IB_TABLE_PORTS) set_port(index + 1, word);
      if (which == IB_TABLE_LINKS) set_link(index + 1, word);
      {cfg_valid, cfg_table, cfg_index, cfg_word} = {1'b1, which, index, word};
      clock;
      for (waited = 0; cfg_taken !== 1; waited = waited + 1) begin
        if (waited == 100000) $fatal(1, "cfg_ready has not been high for %0d cycles; tie it to 1 if the design does not use it", waited);
        clock;
      end
      cfg_valid = 0;
    end
  endtask

  task set_port(input integer p, input [63:0] word);
    begin
      if (p > P) $fatal(1, "the switch has more than the %0d ports for which this bench was compiled; compile it with this scenario's export", P);
      ports = p;
      vls[p] = word[63:56];
      block[p] = word[39:8];
    end
  endtask

  task set_link(input integer p, input [127:0] word);
    begin
      byte_time[p] = word[127:96];
      tick_time[p] = word[95:64];
      cycle_time[p] = 1000 * tick_time[p];
      framing[p] = word[63:48];
      spacing[p] = word[47:32];
      if (vls[p] != 0 && IB_BEAT * byte_time[p] < cycle_time[p])
        $fatal(1, "the link of port %0d carries more than a beat of %0d bytes in a cycle; compile the bench with this scenario's export", p, IB_BEAT);
    end
  endtask

  function cabled(input integer p);
    cabled = p <= ports && vls[p] != 0;
  endfunction

  // Returns the tick, rounded up, of a time on a port's wire that counts from the start of this cycle.
  function longint tick(input integer p, input longint t);
    tick = 1000 * cycle + (t > 0 ? t + tick_time[p] - 1 : t) / tick_time[p];
  endfunction

  task drive_beat(input integer p, input [BITS-1:0] data, input [15:0] bytes, input last, input bad);
    begin
      rx_data[BITS*(p-1) +: BITS] = data;
      rx_bytes[16*(p-1) +: 16] = bytes;
      {rx_valid[p-1], rx_last[p-1], rx_bad[p-1]} = {1'b1, last, last && bad};
    end
  endtask

  task drive_update(input integer p, input [3:0] vl, input [11:0] fccl, input [11:0] fctbs);
    {rx_update[p-1], rx_update_vl[4*(p-1) +: 4], rx_fccl[12*(p-1) +: 12], rx_fctbs[12*(p-1) +: 12]} = {1'b1, vl, fccl, fctbs};
  endtask

  // Starts a line of the trace.
  task log(input integer p, input [3:0] vl);
    begin
      if (in_lockstep) $fwrite(trace, "@ibchip ");
      $fwrite(trace, "%0d switch0 %0d %0d ", cycle, p, vl);
      events = events + 1;
    end
  endtask

  string waves;
  initial begin
    if ($value$plusargs("waves=%s", waves)) begin
      $dumpfile(waves);
      $dumpvars;
    end
    in_lockstep = $test$plusargs("lockstep");
    if (in_lockstep) lockstep.run;
    else offline.run;
    $finish;
  end
endmodule
/* verilator lint_restore */
