package io.stampede.sample;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.springframework.http.ResponseEntity;

/** A load balancer on a loopback port, which gives each GET to the next instance in turn. */
final class Balancer implements AutoCloseable {

    private final HttpServer server;

    /** The monitor covers this list. */
    private final List<Instance> instances;

    private final UnaryOperator<String> rewrite;
    private final AtomicInteger requests = new AtomicInteger();

    /** @param rewrite changes the body of each answer */
    Balancer(List<Instance> instances, UnaryOperator<String> rewrite) throws IOException {
        this.instances = new ArrayList<>(instances);
        this.rewrite = rewrite;
        server = HttpServer.create(new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0), 0);
        server.createContext("/", this::forward);
        server.start();
    }

    private synchronized void forward(HttpExchange exchange) throws IOException {
        try (exchange) {
            Instance next = instances.get(requests.getAndIncrement() % instances.size());
            ResponseEntity<byte[]> answer = next.http()
                    .get()
                    .uri(URI.create(next.url(exchange.getRequestURI().toString())))
                    .retrieve()
                    .toEntity(byte[].class);
            byte[] body = rewrite.apply(new String(answer.getBody(), UTF_8)).getBytes(UTF_8);
            exchange.getResponseHeaders()
                    .set("Content-Type", answer.getHeaders().getFirst("Content-Type"));
            exchange.sendResponseHeaders(answer.getStatusCode().value(), body.length);
            exchange.getResponseBody().write(body);
        }
    }

    /** Returns once no request to this instance is running. */
    synchronized void remove(Instance instance) {
        instances.remove(instance);
    }

    String url(String path) {
        return "http://127.0.0.1:" + server.getAddress().getPort() + path;
    }

    int requests() {
        return requests.get();
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
