apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - kube-headroom.yaml
# No image is published: build one from the Dockerfile and name it here.
images:
  - name: kube-headroom
    newName: kube-headroom
