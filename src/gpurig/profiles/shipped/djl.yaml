description: A JDK and the CUDA runtime for the newest DJL that suits the card.
cuda: none
environments:
  djl:
    djl: auto
