gpurig_packages: [scipy]
tier: later
