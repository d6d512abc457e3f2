gpurig_profile: gt710
tier: filed
