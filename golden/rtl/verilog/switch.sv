// A small InfiniBand switch: the example design. docs/reference/rtl-bench.md describes its pins.
//
//             tables                                       VL arbiter
//               │                                              │
//   rx ──► ib_input ──► an ib_queue for each VL ──► crossbar ──► ib_output ──► tx
//                              └──► ib_credit ──► tx_update
//
// Every queue has its own read port, and asks for one output at a time. So each output
// chooses by itself, and the crossbar needs no allocator.
//
// A unicast packet on a data VL cuts through, if its input's link is no slower than its
// output's. In an idle switch, its first beat is offered 3 + STAGES cycles after the beat that
// completes its header: 12 bytes, or 52 with a GRH. The three cycles are the lookup, the write
// to the queue and the arbitration. Other packets are stored whole, and take as long from
// their last beat. Shared pools go unused.

// The values of cfg_table.
localparam [3:0] TABLE_PORTS = 0, TABLE_LINKS = 1, TABLE_BUFFERS = 2, TABLE_LFT = 3, TABLE_MFT = 4, TABLE_SL2VL = 5,
                 TABLE_SL2VL_BY_INPUT = 6, TABLE_VLARB = 7, TABLE_PKEYS = 8, TABLE_CORE_BUFFERS = 11;

// The credit blocks that a packet takes, if a block has 2**block_bits bytes.
function automatic [31:0] credit_blocks(input [15:0] length, input [4:0] block_bits);
  credit_blocks = (32'(length) + (1 << block_bits) - 1) >> block_bits;
endfunction

`include "switch_config.sv"
`include "switch_tables.sv"
`include "switch_vcrc.sv"
`include "switch_input.sv"
`include "switch_queue.sv"
`include "switch_credit.sv"
`include "switch_vlarb_table.sv"
`include "switch_vlarb.sv"
`include "switch_output.sv"

module ib_switch #(
  parameter PORTS  = 4,
  parameter BEAT   = 64,    // bytes; at least 8
  parameter VLS    = 8,     // the most data VLs of any port
  parameter BUFFER = 65536, // the largest input buffer, in bytes
  parameter STAGES = 0,     // extra pipeline stages at each input
  parameter LIDS   = 49152, // entries of the unicast table
  parameter GROUPS = 16384, // entries of the multicast table
  parameter PKEYS  = 128    // entries of each port's P_Key table
) (
  input  wire                    clk, rst, link_up,
  input  wire                    cfg_valid,
  input  wire [3:0]              cfg_table,
  input  wire [31:0]             cfg_index,
  input  wire [255:0]            cfg_word,
  output wire                    cfg_ready,
  input  wire [PORTS-1:0]        rx_valid, rx_last, rx_bad, rx_update,
  input  wire [16*PORTS-1:0]     rx_bytes,
  input  wire [8*BEAT*PORTS-1:0] rx_data,
  input  wire [4*PORTS-1:0]      rx_update_vl,
  input  wire [12*PORTS-1:0]     rx_fccl, rx_fctbs,
  output wire [PORTS-1:0]        tx_valid, tx_last, tx_bad, tx_update,
  output wire [16*PORTS-1:0]     tx_bytes,
  output reg  [8*BEAT*PORTS-1:0] tx_data,
  output wire [4*PORTS-1:0]      tx_update_vl,
  output wire [12*PORTS-1:0]     tx_fccl, tx_fctbs,
  input  wire [PORTS-1:0]        tx_ready, tx_update_ready
);
  // Inside the switch, ports count from 0. Each has a queue for each data VL, and then one for VL15.
  localparam QUEUES = PORTS * (VLS + 1);

  wire [31:0] cfg_port, cfg_entry;
  ib_config #(.PORTS(PORTS), .VLS(VLS), .BUFFER(BUFFER), .LIDS(LIDS), .GROUPS(GROUPS), .PKEYS(PKEYS)) loader (.*);

  // The crossbar. An output reads the queue that is its source, and tells it when a beat has moved.
  wire [8*BEAT+18:0]   beats   [0:QUEUES-1]; // {valid, last, bad, upto, data}
  wire [31:0]          sources [0:PORTS-1];
  wire [PORTS-1:0]     moved = tx_valid & tx_ready;
  reg  [29*QUEUES-1:0] requests;             // {valid, output, output VL, length} of each queue
  reg  [PORTS-1:0]     requested;

  always @* begin
    requested = 0;
    for (int q = 0; q < QUEUES; q++)
      if (requests[29*q+28]) requested = requested | PORTS'(1) << requests[29*q+20 +: 8];
  end

  for (genvar p = 0; p < PORTS; p++) begin : port
    wire cfg_here = cfg_valid && cfg_port == p;

    wire [7:0]         data_vls;
    wire [4:0]         block_bits;
    wire               lookup, cut_through;
    wire [63:0]        lrh;
    wire [15:0]        pkey;
    wire [PORTS-1:0]   outputs;
    wire [4*PORTS-1:0] output_vls;
    ib_tables #(.PORT(p), .PORTS(PORTS), .LIDS(LIDS), .GROUPS(GROUPS), .PKEYS(PKEYS)) tables (.*);

    wire                  put, put_last, put_bad, announce, cancel, count, repair;
    wire [3:0]            put_vl, repair_vl;
    wire [15:0]           put_upto, put_length, count_length;
    wire [8*BEAT-1:0]     put_data;
    wire [11:0]           repair_fctbs;
    wire [32*(VLS+1)-1:0] free;
    ib_input #(.BEAT(BEAT), .VLS(VLS), .STAGES(STAGES)) receiver (
      .rx_valid(rx_valid[p]), .rx_last(rx_last[p]), .rx_bad(rx_bad[p]), .rx_bytes(rx_bytes[16*p +: 16]),
      .rx_data(rx_data[8*BEAT*p +: 8*BEAT]), .rx_update(rx_update[p]), .rx_update_vl(rx_update_vl[4*p +: 4]),
      .rx_fctbs(rx_fctbs[12*p +: 12]), .routable(outputs != 0), .*);

    for (genvar v = 0; v <= VLS; v++) begin : vl
      localparam Q = p * (VLS + 1) + v;
      wire [28:0]        request;
      wire [8*BEAT+18:0] beat;
      wire [31:0]        target = 32'(request[27:20]);
      ib_queue #(.VL(v < VLS ? v : 15), .PORTS(PORTS), .BEAT(BEAT), .BUFFER(BUFFER)) queue (
        .take(request[28] && moved[target] && sources[target] == Q), .free(free[32*v +: 32]), .*);
      assign beats[Q] = beat;
      always @* requests[29*Q +: 29] = request;
    end

    wire [3:0] update_vl;
    ib_credit #(.VLS(VLS)) credit (
      .update(tx_update[p]), .update_ready(tx_update_ready[p]), .update_fccl(tx_fccl[12*p +: 12]), .*);
    assign tx_update_vl[4*p +: 4] = update_vl;

    wire [31:0]       source;
    wire [8*BEAT-1:0] data;
    ib_output #(.PORT(p), .QUEUES(QUEUES), .BEAT(BEAT), .VLS(VLS)) transmitter (
      .requested(requested[p]), .beat(beats[source]),
      .rx_update(rx_update[p]), .rx_update_vl(rx_update_vl[4*p +: 4]), .rx_fccl(rx_fccl[12*p +: 12]),
      .tx_valid(tx_valid[p]), .tx_last(tx_last[p]), .tx_bad(tx_bad[p]), .tx_bytes(tx_bytes[16*p +: 16]),
      .tx_data(data), .tx_ready(tx_ready[p]), .tx_fctbs(tx_fctbs[12*p +: 12]), .*);
    assign sources[p] = source;
    always @* tx_data[8*BEAT*p +: 8*BEAT] = data;
  end
endmodule
