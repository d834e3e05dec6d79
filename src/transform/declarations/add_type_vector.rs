pending!(AddTypeVector);
