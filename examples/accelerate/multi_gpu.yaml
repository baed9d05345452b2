# accelerate launch --config_file examples/accelerate/multi_gpu.yaml -m amr_sarcasm train ...
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 1
num_processes: 2 # one for each GPU
mixed_precision: "no" # `amr train` picks its own; see --bf16
