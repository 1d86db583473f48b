# Other pods could otherwise reach the gRPC port, and replace the server's config through it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: emotion
spec:
  podSelector:
    matchLabels:
      app: emotion
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: http
