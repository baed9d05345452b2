"""Score Reddit replies on Spark. Each reply's comment is its parent's text, found by a join.

    python examples/score_with_spark.py INPUT_FOLDER NEW_OUTPUT_FOLDER     # or spark-submit

The input is Parquet with the columns id, parent_id and body, as in Reddit's dumps.
"""

import os
import sys

from pyspark.sql import SparkSession, functions, types

from amr_sarcasm import Scorer

source, target = sys.argv[1:]
os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
spark = SparkSession.builder.config("spark.ui.enabled", "false").getOrCreate()
scorer = Scorer(threads=1)  # Spark gives each task one core

replies = spark.read.parquet(source)
# A repeated id would multiply its replies. "t1_" marks a parent that is a reply, and not the post.
parents = replies.dropDuplicates(["id"]).select(
    functions.concat(functions.lit("t1_"), "id").alias("parent_id"), functions.col("body").alias("comment")
)
pairs = replies.join(parents, "parent_id", "left")
schema = types.StructType(list(pairs.schema)).add("prediction", "string").add("probability", "double")
scored = pairs.mapInArrow(lambda batches: (scorer.score(batch, "comment", "body") for batch in batches), schema)
scored.write.parquet(target)
