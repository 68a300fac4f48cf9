// The pins of ib_design, the module that holds your switch. docs/reference/rtl-bench.md describes them.
// In each vector by port, slice 0 is port 1. Everything is sampled at the rising edge of clk.
`ifndef IB_PINS
`include "sizes.vh"

`define IB_PINS \
  input  wire                          clk, \
  input  wire                          rst, \
  /* The tables, a word at a time, after reset. Then the links come up. */ \
  input  wire                          cfg_valid, \
  output wire                          cfg_ready, \
  input  wire [3:0]                    cfg_table, \
  input  wire [31:0]                   cfg_index, \
  input  wire [255:0]                  cfg_word, \
  input  wire                          link_up, \
  /* Packets in, with byte 0 in the low bits. There is no back-pressure. */ \
  input  wire [IB_PORTS-1:0]           rx_valid, \
  input  wire [IB_PORTS-1:0]           rx_last, \
  input  wire [IB_PORTS-1:0]           rx_bad, \
  input  wire [IB_PORTS*16-1:0]        rx_bytes, \
  input  wire [IB_PORTS*8*IB_BEAT-1:0] rx_data, \
  /* Credit updates in. */ \
  input  wire [IB_PORTS-1:0]           rx_update, \
  input  wire [IB_PORTS*4-1:0]         rx_update_vl, \
  input  wire [IB_PORTS*12-1:0]        rx_fccl, \
  input  wire [IB_PORTS*12-1:0]        rx_fctbs, \
  /* Packets out. A beat moves when it is valid and the port is ready. */ \
  output wire [IB_PORTS-1:0]           tx_valid, \
  input  wire [IB_PORTS-1:0]           tx_ready, \
  output wire [IB_PORTS-1:0]           tx_last, \
  output wire [IB_PORTS-1:0]           tx_bad, \
  output wire [IB_PORTS*16-1:0]        tx_bytes, \
  output wire [IB_PORTS*8*IB_BEAT-1:0] tx_data, \
  /* Credit updates out. */ \
  output wire [IB_PORTS-1:0]           tx_update, \
  input  wire [IB_PORTS-1:0]           tx_update_ready, \
  output wire [IB_PORTS*4-1:0]         tx_update_vl, \
  output wire [IB_PORTS*12-1:0]        tx_fccl, \
  output wire [IB_PORTS*12-1:0]        tx_fctbs
`endif
