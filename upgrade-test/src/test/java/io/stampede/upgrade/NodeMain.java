package io.stampede.upgrade;

import io.stampede.upgrade.app.ShopApplication;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import org.springframework.boot.SpringApplication;
import org.springframework.util.SerializationUtils;

/**
 * The inside of a {@link Node}. It reads requests from standard input, runs each on a thread of its own, and writes the
 * responses to standard output. It exits when its input ends, so it cannot outlive the tests.
 */
final class NodeMain {

    record Request(long id, Node.Call<?> call) implements Serializable {}

    record Response(long id, Object value, Throwable failure) implements Serializable {}

    private NodeMain() {}

    public static void main(String[] arguments) throws Exception {
        ObjectOutputStream responses = new ObjectOutputStream(System.out);
        responses.flush();
        System.setOut(System.err);
        App app = new App(SpringApplication.run(ShopApplication.class, arguments));
        try (ObjectInputStream requests = new ObjectInputStream(System.in)) {
            while (true) {
                Request request = (Request) requests.readObject();
                new Thread(() -> send(responses, answer(request, app))).start();
            }
        } catch (IOException endOfInput) {
            System.exit(0);
        }
    }

    private static Response answer(Request request, App app) {
        try {
            // Cloning makes a result that cannot be serialized fail its own call, and not the stream.
            return SerializationUtils.clone(
                    new Response(request.id(), request.call().on(app), null));
        } catch (Throwable failure) {
            return new Response(request.id(), null, failure);
        }
    }

    static synchronized void send(ObjectOutputStream stream, Serializable message) {
        try {
            stream.reset();
            stream.writeObject(message);
            stream.flush();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
