package io.stampede.redis.client;

import java.util.Set;
import java.util.regex.Pattern;
import org.springframework.core.NestedExceptionUtils;

/** Tells Redis's own error replies from other failures, by their text, which is the same through every client. */
public final class ErrorReplies {

    private static final Pattern ERROR = Pattern.compile(
            "(ERR|OOM|LOADING|BUSY|MISCONF|NOREPLICAS|NOPERM|WRONGTYPE|TRYAGAIN|ASK|CLUSTERDOWN|CROSSSLOT)\\b");

    /** The exceptions in which Lettuce and Jedis pass on an error that they do not know. Either may be absent. */
    private static final Set<String> REPLY_CLASSES = Set.of(
            "io.lettuce.core.RedisCommandExecutionException", "redis.clients.jedis.exceptions.JedisDataException");

    private ErrorReplies() {}

    /** Whether the server itself has answered with this error, whatever the error says. */
    public static boolean isReply(Throwable failure) {
        Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure);
        return REPLY_CLASSES.contains(cause.getClass().getName())
                || ERROR.matcher(text(cause)).lookingAt();
    }

    /**
     * Whether the connection works, and a new one would get the same answer. That is not so for {@code READONLY} or
     * {@code NOAUTH}: after a failover the same address may lead to the new primary, and a new connection logs in anew.
     */
    public static boolean keepsConnection(Throwable failure) {
        String text = text(failure);
        return ERROR.matcher(text).lookingAt() && !text.contains("READONLY");
    }

    public static String text(Throwable failure) {
        return String.valueOf(NestedExceptionUtils.getMostSpecificCause(failure).getMessage());
    }
}
