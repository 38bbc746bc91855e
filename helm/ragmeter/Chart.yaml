apiVersion: v2
name: ragmeter
description: Tells you when the retrieval of your RAG system gets worse.
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.25.0-0"
