// The test bench, with the example switch in its slot. To test a design of your own,
// copy this file and put your module in the place of ib_switch. bench.sv lists the options.
//
// In Icarus:    iverilog -g2012 -I DIR -o bench DIR/example.v && vvp bench +dir=DIR
// In Verilator: verilator --binary -IDIR DIR/example.v && obj_dir/Vexample +dir=DIR
`include "bench.sv"
`include "switch.sv"

module ib_design(`IB_PINS);
  ib_switch #(.PORTS(IB_PORTS), .BEAT(IB_BEAT), .VLS(IB_VLS), .BUFFER(IB_BUFFER)) chip(.*);
endmodule
