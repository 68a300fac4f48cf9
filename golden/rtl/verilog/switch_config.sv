// Says which port a configuration word is for, and which of that port's entries it is.
// docs/reference/rtl.md gives the fields of each table's words.
module ib_config #(parameter PORTS = 4, VLS = 8, BUFFER = 65536, LIDS = 49152, GROUPS = 16384, PKEYS = 128) (
  input  wire         clk, cfg_valid,
  input  wire [3:0]   cfg_table,
  input  wire [31:0]  cfg_index,
  input  wire [255:0] cfg_word,
  output wire         cfg_ready,
  output wire [31:0]  cfg_port, cfg_entry
);
  reg  [31:0] ports, pkeys, next_port, next_entry;
  wire [31:0] per_port = cfg_table == TABLE_BUFFERS || cfg_table == TABLE_SL2VL ? 16
                       : cfg_table == TABLE_SL2VL_BY_INPUT ? 16 * ports
                       : cfg_table == TABLE_VLARB ? 128
                       : cfg_table == TABLE_PKEYS ? pkeys : 1;
  assign cfg_ready = 1;
  assign {cfg_port, cfg_entry} = cfg_index == 0 ? 0 : {next_port, next_entry};

  always @(posedge clk) if (cfg_valid) begin
    {next_port, next_entry} <= cfg_entry + 1 == per_port ? {cfg_port + 32'd1, 32'd0} : {cfg_port, cfg_entry + 32'd1};
    if (cfg_table == TABLE_PORTS) ports <= cfg_index + 1;
    if (cfg_table == TABLE_LINKS) pkeys <= 32'(cfg_word[143:128]);
  end

`ifndef SYNTHESIS
  task automatic need(input string name, input [31:0] needed, has);
    if (needed > has) $fatal(1, "ib_switch was compiled with %0s = %0d, and this scenario needs at least %0d", name, has, needed);
  endtask

  always @(posedge clk) if (cfg_valid) case (cfg_table)
    TABLE_PORTS: begin
      need("PORTS", cfg_index + 1, PORTS);
      need("VLS", 32'(cfg_word[63:56]), VLS);
    end
    TABLE_LINKS:   need("PKEYS", 32'(cfg_word[143:128]), PKEYS);
    TABLE_BUFFERS: if (cfg_word[31:16] != 0 || cfg_entry == 15) need("BUFFER", cfg_word[95:64], BUFFER);
    TABLE_LFT:     need("LIDS", cfg_index + 1, LIDS);
    TABLE_MFT:     need("GROUPS", cfg_index + 1, GROUPS);
    default: ;
  endcase
`endif
endmodule
