// Lets "ibchip run --rtl" drive the design, through standard input and output.
// docs/reference/rtl-bench.md describes the orders that come in and the lines that go out.
module ib_lockstep;
  localparam VERSION = 1;
  localparam [31:0] STDIN = 32'h8000_0000, STDOUT = 32'h8000_0001;
  localparam TABLE = 1, BEAT = 2, UPDATE = 3, RUN = 4, SKIP = 5;
  localparam SHOWN = IB_BEAT < 64 ? IB_BEAT : 64;

  // ibchip must put a packet on its own wire as it starts, and tells which it is by its first beat.
  task started(input integer p, input longint head, input [8*IB_BEAT-1:0] data);
    $fdisplay(STDOUT, "@ibchip start %0d %0d %0d %h", ib_bench.cycle, p, head, data[8*SHOWN-1:0]);
  endtask

  task answer(input string what, input longint number);
    begin
      $fdisplay(STDOUT, "@ibchip %0s %0d", what, number);
      $fflush(STDOUT);
    end
  endtask

  task run;
    reg [127:0] order;
    reg [7:0] kind, port;
    reg [47:0] fields;
    reg [63:0] cycle;
    reg [255:0] word;
    reg [8*IB_BEAT-1:0] data;
    begin
      ib_bench.trace = STDOUT;
      $fdisplay(STDOUT, "@ibchip hello %0d %0d %0d", VERSION, IB_PORTS, IB_BEAT);
      $fflush(STDOUT);
      ib_bench.reset;
      while ($fread(order, STDIN) == 16) begin
        {kind, port, fields, cycle} = order;
        if (kind != TABLE) ib_bench.link_up = 1;
        if (kind == SKIP) ib_bench.cycle = cycle;
        while (ib_bench.cycle < cycle) ib_bench.clock;
        case (kind)
          TABLE: if ($fread(word, STDIN) == 32) ib_bench.configure(port, fields, word);
          BEAT: if ($fread(data, STDIN) == IB_BEAT) ib_bench.drive_beat(port, data, fields[15:0], fields[16], fields[17]);
          UPDATE: ib_bench.drive_update(port, fields[35:32], fields[27:16], fields[11:0]);
          RUN: answer("done", cycle);
          default: ;
        endcase
      end
    end
  endtask
endmodule
