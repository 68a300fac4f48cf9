-- Wireshark dissector for the aggregation header of ibchip. The header is the model's
-- own: that of real switches is not public, and this does not decode it.
-- Put this file in Wireshark's personal Lua plug-ins folder, or pass -X lua_script:FILE.

local HEADER, MAGIC, VERSION, GUARD, EVERYONE = 32, 0x49424147, 1, 0xA5A5, -1

local ways = { "up", "down", "across" }
local operators = { "sum", "min", "max", "minloc", "maxloc", "and", "or", "xor" }
local types = {
  "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64",
  "float16", "bfloat16", "float32", "float64",
}

local ibagg = Proto("ibagg", "ibchip Aggregation")
local f = {
  version = ProtoField.uint8("ibagg.version", "Version"),
  way = ProtoField.uint8("ibagg.way", "Way", base.DEC, ways),
  operator = ProtoField.uint8("ibagg.operator", "Operator", base.DEC, operators),
  type = ProtoField.uint8("ibagg.type", "Type", base.DEC, types),
  target = ProtoField.int32("ibagg.target", "Target host"),
  tree = ProtoField.uint16("ibagg.tree", "Tree"),
  number = ProtoField.uint64("ibagg.number", "Segment number"),
  offset = ProtoField.uint64("ibagg.offset", "Offset in the vector"),
  length = ProtoField.uint32("ibagg.length", "Data length"),
  data = ProtoField.bytes("ibagg.data", "Data"),
}
ibagg.fields = { f.version, f.way, f.operator, f.type, f.target, f.tree, f.number, f.offset, f.length, f.data }

-- Wireshark hands over the payload with its pad.
local pad_count = Field.new("infiniband.bth.padcnt")

local function named(names, range)
  return names[range:uint()] or tostring(range:uint())
end

local function dissect(tvb, pinfo, root)
  if tvb:len() < HEADER or tvb(0, 4):uint() ~= MAGIC or tvb(4, 1):uint() ~= VERSION or tvb(12, 2):uint() ~= GUARD then
    return false
  end
  local pad = pad_count()
  local length = math.max(tvb:reported_len() - HEADER - (pad and pad.value or 0), 0)
  local captured = math.min(length, tvb:len() - HEADER)

  local tree = root:add(ibagg, tvb(0, HEADER + captured))
  tree:add(f.version, tvb(4, 1))
  tree:add(f.way, tvb(5, 1))
  tree:add(f.operator, tvb(6, 1))
  tree:add(f.type, tvb(7, 1))
  local target = tree:add(f.target, tvb(8, 4))
  if tvb(8, 4):int() == EVERYONE then
    target:append_text(" (everyone)")
  end
  tree:add(f.tree, tvb(14, 2))
  tree:add(f.number, tvb(16, 8))
  tree:add(f.offset, tvb(24, 8))
  tree:add(f.length, length):set_generated()
  if captured > 0 then
    tree:add(f.data, tvb(HEADER, captured))
  end

  pinfo.cols.protocol = "IBAGG"
  pinfo.cols.info = string.format("Aggregation %s, tree %d, segment %s, %s of %s", named(ways, tvb(5, 1)),
    tvb(14, 2):uint(), tostring(tvb(16, 8):uint64()), named(operators, tvb(6, 1)), named(types, tvb(7, 1)))
  return true
end

ibagg:register_heuristic("infiniband.payload", dissect)
