package io.stampede.redis.client;

import java.util.regex.Pattern;
import org.springframework.core.NestedExceptionUtils;

/** Tells Redis's own error replies from other failures, by their text, which is the same through every client. */
public final class ErrorReplies {

    private static final Pattern ERROR = Pattern.compile(
            "(ERR|OOM|LOADING|BUSY|MISCONF|NOREPLICAS|NOPERM|WRONGTYPE|TRYAGAIN|ASK|CLUSTERDOWN|CROSSSLOT)\\b");

    private ErrorReplies() {}

    static boolean hasKnownCode(Throwable failure) {
        return ERROR.matcher(text(failure)).lookingAt();
    }

    /**
     * Whether the connection works, and a new one would get the same answer. That is not so for {@code READONLY} or
     * {@code NOAUTH}: after a failover the same address may lead to the new primary, and a new connection logs in anew.
     */
    public static boolean keepsConnection(Throwable failure) {
        return hasKnownCode(failure) && !text(failure).contains("READONLY");
    }

    public static String text(Throwable failure) {
        return String.valueOf(NestedExceptionUtils.getMostSpecificCause(failure).getMessage());
    }
}
