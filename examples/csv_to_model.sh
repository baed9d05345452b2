#!/bin/sh
# From a labelled table to a fine-tuned model and a scored copy of the table.
#   sh examples/csv_to_model.sh LABELLED_TABLE OUTPUT_FOLDER [--comment_column NAME --response_column NAME ...]
set -e
table=$1 output=$2
shift 2

amr train --model pretrained --data "$table" --output_dir "$output/model" "$@"
amr predict "$table" --model "$output/model" --output "$output/scored.csv" "$@"
