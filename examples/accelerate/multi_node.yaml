# On each machine, with --output_dir on a disk that they share:
# accelerate launch --config_file examples/accelerate/multi_node.yaml \
#     --machine_rank RANK --main_process_ip ADDRESS_OF_RANK_0 -m amr_sarcasm train ...
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 2
num_processes: 4 # GPUs over all machines
main_process_port: 29500
rdzv_backend: static
same_network: true
mixed_precision: "no" # `amr train` picks its own; see --bf16
