package io.stampede.spring.context;

import io.stampede.objects.model.Sharing;
import io.stampede.objects.model.Supertypes;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.springframework.util.ClassUtils;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;

/** Knows the objects that end with a caller's request, and that a call which is kept for later must not hold. */
public final class RequestState {

    private static final boolean WEB = ClassUtils.isPresent(
            "org.springframework.web.context.request.RequestContextHolder", RequestState.class.getClassLoader());

    private static final Pattern TYPES = Pattern.compile(String.join(
            "|",
            "jakarta\\.servlet\\.(ServletRequest|ServletResponse|http\\.HttpSession|http\\.Part)",
            "org\\.springframework\\.web\\..*\\.(RequestAttributes|ServerWebExchange|WebSession|ServerRequest|MultipartFile)",
            "org\\.springframework\\.http\\.server\\.(reactive\\.)?ServerHttp(Request|Response)",
            "org\\.springframework\\.transaction\\.reactive\\.TransactionContext(Holder)?",
            "io\\.micrometer\\.observation\\.Observation",
            "kotlin\\.coroutines\\.Continuation"));

    private static final ClassValue<Boolean> OF_REQUEST = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return Supertypes.match(type, TYPES);
        }
    };

    private RequestState() {}

    /** Whether an object of this class belongs to one request, transaction or trace. */
    public static boolean includes(Class<?> type) {
        return OF_REQUEST.get(type);
    }

    /** Whether an object of this class is such state, is a live thing such as a connection, or may have captured one. */
    public static boolean mayBeHeldBy(Class<?> type) {
        return includes(type) || type.isSynthetic() || Sharing.of(type) == Sharing.RESOURCE;
    }

    /** Runs the action as if this thread served no web request. */
    static <T> T hiddenFrom(Supplier<T> action) {
        return WEB ? Web.hiddenFrom(action) : action.get();
    }

    private static final class Web {

        static <T> T hiddenFrom(Supplier<T> action) {
            RequestAttributes request = RequestContextHolder.getRequestAttributes();
            if (request == null) {
                return action.get();
            }
            RequestContextHolder.resetRequestAttributes();
            try {
                return action.get();
            } finally {
                RequestContextHolder.setRequestAttributes(request);
            }
        }
    }
}
