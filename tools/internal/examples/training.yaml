# One step of training a language model, and the communication that computing does not hide
#
# 16 ranks train a small transformer: two pipeline stages, each layer split over
# the two ranks of a server, and four copies of all that. Each layer's gradients
# are reduced over the fabric as soon as the last microbatch has left it.
#
# Look for: about a third of the step is exposed communication. The longest
# stretches of the critical path are those reductions, at the links' rate.
# --perfetto FILE writes a timeline of the ranks.
#
# Try:
#   --set workloads.step.algorithm=sharp
#       The switches reduce the gradients, with fewer bytes and in less time.
#   --set chip.buffer.per_vl=8KiB
#       The links now lack credit, and the step takes longer.
#   --set workloads.step.llm.microbatches=16
#       A smaller share is exposed, as the gradients are reduced once a step.
chip: {preset: ndr64, ports: 8}
fabric: {topology: fat-tree, hosts: 16, levels: 2}
workloads:
  - name: step
    llm: {layers: 4, hidden: 512, sequence: 256, microbatches: 4, data: 4, tensor: 2, pipeline: 2, tflops: 40}
