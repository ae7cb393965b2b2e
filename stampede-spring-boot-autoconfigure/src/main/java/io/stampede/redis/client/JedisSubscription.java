package io.stampede.redis.client;

import java.util.List;
import java.util.function.Consumer;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPubSub;
import redis.clients.jedis.UnifiedJedis;

/**
 * A subscription on a connection from the application's Jedis pool. The connection must go back to the pool with no
 * reply unread, or its next borrower gets the answer to somebody else's command. Spring Data's subscription breaks that
 * rule, by sending UNSUBSCRIBE even after SUBSCRIBE was refused. This one unsubscribes once, and only while it is
 * listening.
 *
 * <p>The monitor covers the state and the sending of UNSUBSCRIBE.
 */
final class JedisSubscription extends JedisPubSub {

    private final Consumer<String> listener;
    private boolean begun;
    private boolean listening;
    private boolean wanted = true;

    JedisSubscription(Consumer<String> listener) {
        this.listener = listener;
    }

    /** Returns when the subscription has ended. */
    void listen(Object nativeConnection, List<String> channels) {
        String[] names = channels.toArray(String[]::new);
        try {
            if (nativeConnection instanceof Jedis jedis) {
                jedis.subscribe(this, names);
            } else {
                ((UnifiedJedis) nativeConnection).subscribe(this, names);
            }
        } finally {
            synchronized (this) {
                listening = false;
            }
        }
    }

    synchronized void end() {
        wanted = false;
        if (listening) {
            listening = false;
            unsubscribe();
        }
    }

    @Override
    public synchronized void onSubscribe(String channel, int count) {
        listening |= !begun;
        begun = true;
        if (!wanted) {
            end();
        }
    }

    /** Takes the monitor, so that the connection is not handed back while another thread still writes to it. */
    @Override
    public synchronized void onUnsubscribe(String channel, int count) {
        listening = false;
    }

    @Override
    public void onMessage(String channel, String message) {
        listener.accept(message);
    }
}
