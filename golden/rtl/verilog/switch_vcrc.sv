// Advances the VCRC's register over the first bytes of a beat. The register starts at all ones,
// and the VCRC is its complement, low byte first.
module ib_vcrc #(parameter BEAT = 64) (
  input  wire [15:0]       crc, bytes,
  input  wire [8*BEAT-1:0] data,
  output reg  [15:0]       next_crc
);
  // Each byte is eight shifts by the polynomial x^16 + x^12 + x^3 + x + 1, least significant bit first.
  function automatic [15:0] advance(input [15:0] start, count, input [8*BEAT-1:0] beat);
    reg [7:0] x;
    int       b;
    {advance, x, b} = {start, 40'd0};
    if (count != 0)
      for (b = 0; b < BEAT; b++) if (b < count) begin
        x = advance[7:0] ^ beat[8*b +: 8];
        x = x ^ x << 4;
        advance = {x, advance[15:8]} ^ {1'b0, x, 7'b0} ^ {3'b0, x, 5'b0} ^ {12'b0, x[7:4]};
      end
  endfunction

  always @* next_crc = advance(crc, bytes, data);
endmodule
