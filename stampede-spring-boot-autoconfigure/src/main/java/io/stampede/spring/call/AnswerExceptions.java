package io.stampede.spring.call;

import io.stampede.core.cache.Answers;
import io.stampede.core.policy.SettingValue;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * Recognises the exceptions that mean "gone", "forbidden" or "bad request". It looks at an exception and then at its
 * causes, and the first that it knows decides. So a 503 that was caused by a 404 is a failure. Classes are compared by
 * name, because their libraries are optional.
 */
public final class AnswerExceptions implements Answers {

    private static final Set<String> LIBRARIES = Set.of(
            "jakarta.persistence.EntityNotFoundException",
            "jakarta.persistence.NoResultException",
            "org.hibernate.UnresolvableObjectException",
            "org.springframework.dao.EmptyResultDataAccessException",
            "org.springframework.orm.ObjectRetrievalFailureException");

    /** A class's own entry beats that of its superclass. An account that is gone or locked must lose its old value. */
    private static final Map<String, Refusal> REFUSALS = Map.of(
            "feign.FeignException$Forbidden", Refusal.OF_RIGHTS,
            "feign.FeignException$Unauthorized", Refusal.OF_CREDENTIALS,
            "jakarta.ws.rs.ForbiddenException", Refusal.OF_RIGHTS,
            "jakarta.ws.rs.NotAuthorizedException", Refusal.OF_CREDENTIALS,
            "java.lang.SecurityException", Refusal.OF_RIGHTS,
            "org.springframework.security.access.AccessDeniedException", Refusal.OF_RIGHTS,
            "org.springframework.security.authentication.AccountStatusException", Refusal.OF_RIGHTS,
            "org.springframework.security.authentication.AuthenticationServiceException", Refusal.NONE,
            "org.springframework.security.core.AuthenticationException", Refusal.OF_CREDENTIALS,
            "org.springframework.security.core.userdetails.UsernameNotFoundException", Refusal.OF_RIGHTS);

    /**
     * These also cause outages: an exhausted pool throws {@code NoSuchElementException}, and a client may miss its key
     * store. So as a cause they count only inside {@link #PLAIN_WRAPPERS}.
     */
    private static final Set<String> JDK = Set.of(
            "java.io.FileNotFoundException",
            "java.nio.file.AccessDeniedException",
            "java.nio.file.NoSuchFileException",
            "java.util.NoSuchElementException");

    /** Classes that add no meaning to their cause. Their subclasses may. */
    private static final Set<String> PLAIN_WRAPPERS = Set.of(
            "java.io.UncheckedIOException",
            "java.lang.RuntimeException",
            "java.lang.reflect.InvocationTargetException",
            "java.lang.reflect.UndeclaredThrowableException",
            "java.util.concurrent.CompletionException",
            "java.util.concurrent.ExecutionException",
            "reactor.core.Exceptions$ReactiveException");

    private static final boolean WEB =
            ClassUtils.isPresent("org.springframework.web.ErrorResponse", AnswerExceptions.class.getClassLoader());

    private final Set<String> applications = new HashSet<>();

    /** Adds the application's own classes, and refuses a name that is not that of an exception. */
    public AnswerExceptions(List<String> classNames, @Nullable ClassLoader loader) {
        for (String name : classNames) {
            if (name.isBlank()) {
                continue;
            }
            Class<?> type = ClassUtils.isPresent(name, loader) ? ClassUtils.resolveClassName(name, loader) : null;
            if (type == null || !Throwable.class.isAssignableFrom(type)) {
                throw new SettingValue("stampede.answer-exceptions", name)
                        .refused("is not an exception class", "Give the full name of one, with its package.");
            }
            applications.add(type.getName());
        }
    }

    @Override
    public boolean isAnswer(Throwable thrown) {
        boolean plainlyWrapped = true;
        for (Throwable each : Answers.causesOf(thrown)) {
            if (isOneOf(applications, each)) {
                return true;
            }
            Integer status = WEB ? HttpStatuses.of(each) : null;
            if (status != null) {
                return status / 100 == 4 && status != 408 && status != 429;
            }
            if (isOneOf(LIBRARIES, each) || refusalOf(each) != Refusal.NONE || (plainlyWrapped && isOneOf(JDK, each))) {
                return true;
            }
            plainlyWrapped &= PLAIN_WRAPPERS.contains(each.getClass().getName());
        }
        return false;
    }

    /** Any cause counts here, because a wrapper does not make one caller's refusal true of the others. */
    @Override
    public Refusal refusalIn(Throwable thrown) {
        for (Throwable each : Answers.causesOf(thrown)) {
            Refusal refusal = refusalOf(each);
            if (refusal != Refusal.NONE) {
                return refusal;
            }
        }
        return Refusal.NONE;
    }

    private static Refusal refusalOf(Throwable thrown) {
        Integer status = WEB ? HttpStatuses.of(thrown) : null;
        if (status != null && (status == 401 || status == 403)) {
            return status == 401 ? Refusal.OF_CREDENTIALS : Refusal.OF_RIGHTS;
        }
        for (Class<?> type = thrown.getClass(); type != null; type = type.getSuperclass()) {
            Refusal known = REFUSALS.get(type.getName());
            if (known != null) {
                return known;
            }
        }
        return Refusal.NONE;
    }

    private static boolean isOneOf(Set<String> classNames, Throwable thrown) {
        for (Class<?> type = thrown.getClass(); type != null; type = type.getSuperclass()) {
            if (classNames.contains(type.getName())) {
                return true;
            }
        }
        return false;
    }
}
