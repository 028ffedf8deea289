# Build it where scripts/package left the archive, or in a folder that holds a released one:
#   docker build -f deploy/kubernetes/Dockerfile -t REGISTRY/cudasmoke build-package/dist
#
# The check tests this image's CUDA libraries on the node's driver, so the best BASE is the image
# that your jobs run in. kubectl must be within one minor release of the cluster.
ARG BASE=nvidia/cuda:12.8.1-cudnn-runtime-ubuntu24.04
ARG KUBECTL=registry.k8s.io/kubectl:v1.34.1

FROM ${KUBECTL} AS kubectl

FROM ${BASE} AS unpacked
USER root
ADD cudasmoke-*-linux-*.tar.gz /unpacked/
RUN mv /unpacked/cudasmoke-* /opt/cudasmoke

FROM ${BASE}
COPY --from=kubectl /bin/kubectl /usr/local/bin/kubectl
COPY --from=unpacked /opt/cudasmoke /opt/cudasmoke
# A driver that is too old for the image should get a finding, not keep the container from starting.
ENV PATH=/opt/cudasmoke/bin:/opt/cudasmoke/share/cudasmoke/kubernetes:${PATH} \
    NVIDIA_DISABLE_REQUIRE=true \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 65532:65532
ENTRYPOINT ["cudasmoke"]
