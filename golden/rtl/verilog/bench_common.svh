// What the parts of the bench share.

// The values of cfg_table that the bench itself reads.
localparam IB_TABLE_PORTS = 0, IB_TABLE_LINKS = 1, IB_TABLE_BUFFERS = 2;

localparam IB_UPDATE_BYTES = 6;
localparam IB_LONGEST = 8190; // that PktLen can describe

// A packet's sum is FNV-1a, over all but its VL and its VCRC. A CRC-32 would not do, as the ICRC cancels it.
localparam [63:0] IB_SUM_START = 64'hcbf29ce484222325, IB_SUM_FACTOR = 64'h100000001b3;

function automatic longint ib_max(input longint a, input longint b);
  ib_max = a > b ? a : b;
endfunction
