// Runs an export: loads its files, gives each port a partner, and ends the trace when all is quiet.
module ib_offline(
  input wire                   clk,
  input wire [IB_PORTS-1:0]    packet_left, update_left,
  input wire [IB_PORTS*4-1:0]  packet_vl, update_vl,
  input wire [IB_PORTS*16-1:0] packet_length,
  input wire [IB_PORTS*12-1:0] update_fccl
);
  localparam P = IB_PORTS;
  localparam SETTLE = 200; // the cycles that it waits for a stray packet, once all that it expects has happened

  reg running = 0;
  wire [P-1:0] busy, done;
  for (genvar i = 0; i < P; i = i + 1) begin : port
    ib_partner #(i + 1) partner(
      .clk, .running, .busy(busy[i]), .done(done[i]),
      .packet_left(packet_left[i]), .packet_vl(packet_vl[4*i +: 4]), .packet_length(packet_length[16*i +: 16]),
      .update_left(update_left[i]), .update_vl(update_vl[4*i +: 4]), .update_fccl(update_fccl[12*i +: 12]));
  end

  // The export.
  string dir;
  reg [215:0] packets [];
  byte unsigned bytes [];
  reg [127:0] index [1:P];
  reg [95:0] buffers [0:16*P-1];
  integer drain [1:P];
  longint patience = 5000; // the silent cycles after which the design is taken to have stopped
  integer packet_count = 0, expected_count = 0;

  integer file;
  reg [255:0] word;

  // Opens a file of words, after its first line, which is a comment. file is 0 if there is none.
  task open(input string name);
    integer c;
    begin
      file = $fopen({dir, "/", name}, "r");
      for (c = file == 0 ? -1 : 0; c != -1 && c != "\n"; c = $fgetc(file)) ;
    end
  endtask

  task need(input string name);
    begin
      open(name);
      if (file == 0) $fatal(1, "%0s has no %0s; give +dir= a folder that this version of ibchip has exported", dir, name);
    end
  endtask

  task load_table(input [3:0] which, input string name);
    integer i;
    begin
      if (which <= IB_TABLE_BUFFERS) need(name);
      else open(name);
      if (file != 0) begin
        for (i = 0; $fscanf(file, "%h", word) == 1; i = i + 1) begin
          ib_bench.configure(which, i, word);
          if (which == IB_TABLE_LINKS) drain[i + 1] = word[31:0];
          if (which == IB_TABLE_LINKS) patience = ib_max(patience, 2 * word[175:144]);
          if (which == IB_TABLE_BUFFERS) buffers[i] = word;
        end
        $fclose(file);
      end
    end
  endtask

  task load_tables;
    begin
      load_table(0, "ports.hex");
      load_table(1, "links.hex");
      load_table(2, "buffers.hex");
      load_table(3, "lft.hex");
      load_table(4, "mft.hex");
      load_table(5, "sl2vl.hex");
      load_table(6, "sl2vl_by_input.hex");
      load_table(7, "vlarb.hex");
      load_table(8, "pkeys.hex");
      load_table(9, "pools.hex");
      load_table(10, "core.hex");
      load_table(11, "core_buffers.hex");
    end
  endtask

  task read_word;
    if ($fscanf(file, "%h", word) != 1) $fatal(1, "a file in %0s is cut short; export it again", dir);
  endtask

  task load_packets;
    integer i, size;
    reg [7:0] b;
    begin
      need("index.hex");
      for (i = 1; i <= ib_bench.ports; i = i + 1) begin
        read_word;
        index[i] = word;
        packet_count = packet_count + word[95:64];
        expected_count = expected_count + word[31:0];
      end
      $fclose(file);
      need("packets.hex");
      packets = new[packet_count];
      for (i = 0; i < packet_count; i = i + 1) begin
        read_word;
        packets[i] = word;
      end
      $fclose(file);
      need("bytes.hex");
      size = word[87:56] + word[55:40];
      bytes = new[size];
      for (i = 0; i < size; i = i + 1) begin
        if ($fscanf(file, "%h", b) != 1) $fatal(1, "%0s/bytes.hex is cut short; export it again", dir);
        bytes[i] = b;
      end
      $fclose(file);
    end
  endtask

  // By port, the VLs for which its host sends no credit, and those that it does not drain.
  // They follow stalls.hex, which lists their changes in order of time.
  reg [15:0] withheld [1:P], paused [1:P];
  task follow_stalls;
    while (word[103:40] <= ib_bench.cycle) begin
      {withheld[word[39:32]], paused[word[39:32]]} = word[31:0];
      read_word;
    end
  endtask

  // The names of recent packets that carry a tag, by their sum.
  localparam NAMES = 1 << 16;
  bit [126:0] names [0:NAMES-1];

  task remember(input [62:0] sum, input [63:0] tag);
    names[sum[47:32]] = {sum, tag};
  endtask

  // Writes the name of the packet with a sum, or else "-", which leaves it to ibchip to find.
  task log_name(input [62:0] sum);
    reg [126:0] entry;
    begin
      entry = names[sum[47:32]];
      if (entry[126:64] == sum) $fwrite(ib_bench.trace, "host%0d:%0d", entry[63:48], entry[47:0]);
      else $fwrite(ib_bench.trace, "-");
    end
  endtask

  task begin_trace;
    string path;
    integer c, trace;
    begin
      file = $fopen({dir, "/header.trace"}, "r");
      if (file == 0) $fatal(1, "there is no export in %0s; give +dir=DIR, or +lockstep under ibchip run --rtl", dir);
      if (!$value$plusargs("trace=%s", path)) path = "rtl.trace";
      trace = $fopen(path, "w");
      if (trace == 0) $fatal(1, "cannot write %0s", path);
      for (c = $fgetc(file); c != -1; c = $fgetc(file)) $fwrite(trace, "%c", c[7:0]);
      $fclose(file);
      ib_bench.trace = trace;
    end
  endtask

  task run;
    integer p, left;
    longint quiet;
    begin
      if (!$value$plusargs("dir=%s", dir)) dir = ".";
      begin_trace;
      ib_bench.reset;
      load_tables;
      if ($value$plusargs("quiet=%d", quiet)) patience = quiet;
      load_packets;
      for (p = 1; p <= P; p = p + 1) {withheld[p], paused[p]} = 0;
      need("stalls.hex");
      read_word;
      follow_stalls;
      #0.5 ib_bench.clk = 1;
      #0.5 {ib_bench.link_up, running, ib_bench.clk} = 3'b110;
      // A design that has sent far more than it was given is not going to stop.
      left = 0;
      for (quiet = 0; quiet < (&done ? SETTLE : patience) && left <= 2 * expected_count + P; quiet = quiet + 1) begin
        ib_bench.clock;
        follow_stalls;
        if (|busy || |(ib_bench.tx_valid & ib_bench.tx_ready)) quiet = 0;
        if (|packet_left) left = left + $countones(packet_left);
      end
      running = 0;
      $fdisplay(ib_bench.trace, "end events=%0d cycles=%0d status=ok", ib_bench.events, ib_bench.cycle);
      $fclose(ib_bench.trace);
      $write("the export has %0d packet", packet_count);
      if (packet_count != 1) $write("s");
      $display(", and %0d left the design in %0d cycles", left, ib_bench.cycle);
    end
  endtask
endmodule
