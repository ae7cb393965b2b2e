package io.stampede.spring.context;

import io.stampede.objects.model.Supertypes;
import java.util.regex.Pattern;

/** Recognizes the threads of Reactor and Netty that must never block. The Redis client reads its replies on such threads. */
public final class EventLoops {

    private static final Pattern NON_BLOCKING = Pattern.compile(
            "reactor\\.core\\.scheduler\\.NonBlocking|.*netty\\.util\\.concurrent\\.FastThreadLocalThread");

    private static final ClassValue<Boolean> EVENT_LOOP = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return Supertypes.match(type, NON_BLOCKING);
        }
    };

    private EventLoops() {}

    public static boolean isCurrentThread() {
        return EVENT_LOOP.get(Thread.currentThread().getClass());
    }
}
