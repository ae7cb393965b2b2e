package io.stampede.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/** The network between one node and a {@link RedisServer}. It can delay bytes, hold them back, or cut the connections. */
public final class RedisProxy implements AutoCloseable {

    private final ServerSocket entrance;
    private volatile int target;
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();

    // The monitor covers these.
    private boolean holdsAll;
    private boolean holdsSubscriptions;
    private long delayMillis;
    private String awaitedText = "";
    private final Set<Socket> held = new HashSet<>();

    public RedisProxy(RedisServer server) {
        target = server.port();
        try {
            entrance = new ServerSocket(0, 50, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        inBackground(this::accept);
    }

    /** The Spring Boot properties that point an application here. */
    public String[] properties() {
        return new String[] {"spring.data.redis.host=127.0.0.1", "spring.data.redis.port=" + entrance.getLocalPort()};
    }

    /** New connections go to this server. Those that are open stay where they are. */
    public void redirect(RedisServer server) {
        target = server.port();
    }

    /** Closes the connections that are open. The bytes that were held back on them are lost. */
    public void cut() {
        sockets.forEach(this::close);
    }

    /** Nothing gets through until {@link #mend}, when all of it arrives late. */
    public synchronized void holdAll() {
        holdsAll = true;
    }

    /** The same for connections that have subscribed. Commands go on. */
    public synchronized void holdSubscriptions() {
        holdsSubscriptions = true;
    }

    /** The same for the next connection that carries this text, from then on. All other connections go on. */
    public synchronized void holdConnectionThatSends(String text) {
        awaitedText = text;
    }

    public synchronized void delay(Duration eachWay) {
        delayMillis = eachWay.toMillis();
    }

    public synchronized void mend() {
        holdsAll = false;
        holdsSubscriptions = false;
        delayMillis = 0;
        awaitedText = "";
        held.clear();
        notifyAll();
    }

    private void accept() {
        while (!entrance.isClosed()) {
            try {
                connect(entrance.accept());
            } catch (IOException closed) {
                return;
            }
        }
    }

    private void connect(Socket client) {
        try {
            Socket server = new Socket(entrance.getInetAddress(), target);
            AtomicBoolean subscribed = new AtomicBoolean();
            inBackground(() -> pump(client, server, subscribed));
            inBackground(() -> pump(server, client, subscribed));
        } catch (IOException serverIsDown) {
            close(client);
        }
    }

    /** Some bytes, and when they are due on {@code System.nanoTime()}. No bytes stand for the end of the stream. */
    private record Chunk(ByteBuffer bytes, long due) {}

    /** Reads on while earlier bytes are delayed, so that the delays overlap as they do on a long wire. */
    private void pump(Socket from, Socket to, AtomicBoolean subscribed) {
        sockets.add(from);
        BlockingQueue<Chunk> wire = new LinkedBlockingQueue<>();
        inBackground(() -> deliver(wire, from, to, subscribed));
        byte[] buffer = new byte[16 * 1024];
        try {
            int length;
            while ((length = from.getInputStream().read(buffer)) > 0) {
                if (new String(buffer, 0, Math.min(length, 32), ISO_8859_1).contains("SUBSCRIBE")) {
                    subscribed.set(true);
                }
                holdIfAwaited(from, buffer, length);
                wire.add(new Chunk(ByteBuffer.wrap(Arrays.copyOf(buffer, length)), System.nanoTime() + delayNanos()));
            }
        } catch (IOException ended) {
            // Either side may hang up at any time.
        } finally {
            wire.add(new Chunk(ByteBuffer.allocate(0), 0));
        }
    }

    private void deliver(BlockingQueue<Chunk> wire, Socket from, Socket to, AtomicBoolean subscribed) {
        try {
            to.setTcpNoDelay(true);
            for (Chunk chunk = wire.take(); chunk.bytes.hasRemaining(); chunk = wire.take()) {
                TimeUnit.NANOSECONDS.sleep(chunk.due - System.nanoTime());
                awaitPassage(from, subscribed.get());
                Channels.newChannel(to.getOutputStream()).write(chunk.bytes);
            }
        } catch (IOException | InterruptedException ended) {
            // Either side may hang up at any time.
        } finally {
            close(from);
            close(to);
        }
    }

    private synchronized long delayNanos() {
        return TimeUnit.MILLISECONDS.toNanos(delayMillis);
    }

    private synchronized void holdIfAwaited(Socket from, byte[] bytes, int length) {
        if (!awaitedText.isEmpty() && new String(bytes, 0, length, ISO_8859_1).contains(awaitedText)) {
            awaitedText = "";
            held.add(from);
        }
    }

    private synchronized void awaitPassage(Socket from, boolean subscribed) throws InterruptedException {
        while (holdsAll || held.contains(from) || (holdsSubscriptions && subscribed)) {
            wait();
        }
    }

    private static void inBackground(Runnable task) {
        Thread thread = new Thread(task, "redis-proxy");
        thread.setDaemon(true);
        thread.start();
    }

    private void close(Socket socket) {
        sockets.remove(socket);
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() throws IOException {
        entrance.close();
        cut();
        mend();
    }
}
