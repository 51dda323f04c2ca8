"""Tag Parquet files with Spark: python tag_with_spark.py MODEL INPUT OUTPUT_FOLDER WORKERS

Needs pyspark 4 and Java. It starts Spark on this machine; on a cluster, call `tag` from your own job.
"""

import os
import sys
from collections.abc import Iterator

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from globalpointer_ner import Recognizer
from globalpointer_ner.integrations.frames import SPARK_TYPE, tag_table


def tag(frame: DataFrame, model: str) -> DataFrame:
    # The recogniser travels with its weights, once to each worker, so workers need no shared disk.
    shared = frame.sparkSession.sparkContext.broadcast(Recognizer.load(model, device="cpu", threads=1))

    def tag_partition(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            yield tag_table(batch, shared.value, text_column="text")

    # Not mapInPandas: before Spark 4.2, it passes whole numbers through floats, which rounds large ids.
    return frame.mapInArrow(tag_partition, f"{frame.schema.toDDL()}, entities {SPARK_TYPE}")


if __name__ == "__main__":
    model, source, target, workers = sys.argv[1:]
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    spark = SparkSession.builder.master(f"local[{workers}]").config("spark.ui.enabled", "false").getOrCreate()
    tag(spark.read.parquet(source).repartition(int(workers)), model).write.parquet(target)
    spark.stop()
