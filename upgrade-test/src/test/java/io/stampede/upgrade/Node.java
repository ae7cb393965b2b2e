package io.stampede.upgrade;

import static org.awaitility.Awaitility.await;

import io.stampede.upgrade.NodeMain.Request;
import io.stampede.upgrade.NodeMain.Response;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The application in a JVM of its own. A test drives it with lambdas, as in {@code node.get(app ->
 * app.catalogue().find(1))}. They run in that JVM, so what they capture and return must be serializable.
 */
final class Node {

    interface Call<T> extends Serializable {
        T on(App app) throws Exception;
    }

    interface Action extends Serializable {
        void on(App app) throws Exception;
    }

    private final String name;
    private final Path log;
    private final Process process;
    private final ObjectOutputStream requests;
    private final AtomicLong ids = new AtomicLong();
    private final Map<Long, CompletableFuture<Object>> pending = new ConcurrentHashMap<>();

    Node(String name, String classPath, List<String> properties) throws IOException {
        this.name = name;
        log = Path.of("target", name + ".log").toAbsolutePath();
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:+DisplayVMOutputToStderr",
                "-cp",
                classPath,
                NodeMain.class.getName()));
        properties.forEach(property -> command.add("--" + property));
        process = new ProcessBuilder(command).redirectError(log.toFile()).start();
        requests = new ObjectOutputStream(process.getOutputStream());
        Thread reader = new Thread(this::readResponses, name + "-responses");
        reader.setDaemon(true);
        reader.start();
    }

    private void readResponses() {
        try (ObjectInputStream responses = new ObjectInputStream(process.getInputStream())) {
            while (true) {
                Response response = (Response) responses.readObject();
                CompletableFuture<Object> result = pending.remove(response.id());
                if (response.failure() == null) {
                    result.complete(response.value());
                } else {
                    result.completeExceptionally(response.failure());
                }
            }
        } catch (IOException | ClassNotFoundException e) {
            Exception ended = new IllegalStateException("The node '" + name + "' has ended. See " + log, e);
            pending.values().forEach(result -> result.completeExceptionally(ended));
        }
    }

    /** Starts a call, and does not wait for it. */
    @SuppressWarnings("unchecked") // The response with this id holds this call's result.
    <T> CompletableFuture<T> start(Call<T> call) {
        long id = ids.incrementAndGet();
        CompletableFuture<Object> result = new CompletableFuture<>();
        pending.put(id, result);
        NodeMain.send(requests, new Request(id, call));
        return (CompletableFuture<T>) result.orTimeout(60, TimeUnit.SECONDS);
    }

    <T> T get(Call<T> call) {
        return start(call).join();
    }

    void run(Action action) {
        get(app -> {
            action.on(app);
            return null;
        });
    }

    void awaitThat(String description, Call<Boolean> condition) {
        await(name + ": " + description).until(() -> get(condition));
    }

    /** How many loads this node has begun in the current test. */
    int loads() {
        return get(app -> app.database().loadsBegun());
    }

    void awaitLoads(int count) {
        await(name + " begins its loads").until(this::loads, begun -> begun == count);
    }

    void holdLoads() {
        run(app -> app.database().hold());
    }

    void releaseLoads() {
        run(app -> app.database().release());
    }

    void kill() {
        process.destroyForcibly().onExit().join();
    }

    String name() {
        return name;
    }

    @Override
    public String toString() {
        return name;
    }
}
