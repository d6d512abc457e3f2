site: east
gpurig_prefix: /data/gpurig
