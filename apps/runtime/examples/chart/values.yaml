image: nginx:1.28
# Simulated Nodes pull no images, so this tells them what becomes of a Pod. Real Nodes ignore it.
simulate: ready
