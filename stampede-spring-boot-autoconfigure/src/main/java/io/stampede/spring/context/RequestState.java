package io.stampede.spring.context;

import java.util.function.Supplier;
import org.springframework.util.ClassUtils;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;

/** Hides a caller's web request from a call that is kept for later, which would outlive it. */
final class RequestState {

    private static final boolean WEB = ClassUtils.isPresent(
            "org.springframework.web.context.request.RequestContextHolder", RequestState.class.getClassLoader());

    private RequestState() {}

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
