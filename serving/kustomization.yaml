# kubectl apply -k serving
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - kubernetes/deployment.yaml
  - kubernetes/service.yaml
  - kubernetes/autoscaler.yaml
  - kubernetes/network-policy.yaml
configMapGenerator:
  - name: emotion-config
    files:
      - config/models.config
      - config/batching.config
      - config/monitoring.config
