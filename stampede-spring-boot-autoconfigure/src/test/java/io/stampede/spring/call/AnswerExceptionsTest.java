package io.stampede.spring.call;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stampede.core.cache.Answers.Refusal;
import io.stampede.core.policy.SetupException;
import jakarta.persistence.EntityNotFoundException;
import jakarta.persistence.NoResultException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.NoSuchFileException;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.concurrent.ExecutionException;
import org.junit.jupiter.api.Test;
import org.springframework.dao.EmptyResultDataAccessException;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.orm.jpa.JpaObjectRetrievalFailureException;
import org.springframework.security.authentication.InsufficientAuthenticationException;
import org.springframework.security.authentication.InternalAuthenticationServiceException;
import org.springframework.security.authorization.AuthorizationDeniedException;
import org.springframework.security.core.userdetails.UsernameNotFoundException;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.client.ResourceAccessException;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import org.springframework.web.server.ResponseStatusException;

@SuppressWarnings("serial")
class AnswerExceptionsTest {

    private final AnswerExceptions answers = new AnswerExceptions(List.of(Own.class.getCanonicalName()), null);

    static class Own extends Exception {}

    @ResponseStatus(HttpStatus.GONE)
    static class Gone extends RuntimeException {}

    @Test
    void everyStatusOf4xxButTimeoutAndTooManyRequestsIsAnAnswer() {
        List<Integer> answering = List.of(400, 401, 403, 404, 410, 422, 499);
        for (int status : List.of(302, 400, 401, 403, 404, 408, 410, 422, 429, 499, 500, 503)) {
            assertThat(List.of(
                            new ResponseStatusException(HttpStatusCode.valueOf(status)),
                            new HttpClientErrorException(HttpStatusCode.valueOf(status)),
                            new WebClientResponseException(status, "", null, null, null)))
                    .as("status " + status)
                    .allMatch(each -> answers.isAnswer(each) == answering.contains(status));
        }
    }

    @Test
    void knownClassesAndTheirSubclassesAreAnswersAlsoAsCauses() {
        assertThat(List.<Throwable>of(
                        new Gone() {},
                        new Own() {},
                        new NoResultException(),
                        new JpaObjectRetrievalFailureException(new EntityNotFoundException()),
                        new EmptyResultDataAccessException(1),
                        new AuthorizationDeniedException("no"),
                        new UsernameNotFoundException("no")))
                .allMatch(answers::isAnswer)
                .allMatch(each -> answers.isAnswer(new IllegalStateException(each)));
    }

    @Test
    void theJdksClassesCountAsCausesOnlyInPlainWrappers() {
        assertThat(List.<Throwable>of(
                        new NoSuchElementException(),
                        new ExecutionException(new UncheckedIOException(new NoSuchFileException("a")))))
                .allMatch(answers::isAnswer);
        assertThat(List.<Throwable>of(
                        new SQLException(new NoSuchElementException("The pool is exhausted")),
                        new ResourceAccessException("TLS", new FileNotFoundException("keystore"))))
                .noneMatch(answers::isAnswer);
    }

    @Test
    void anOuterStatusDecidesAndACycleOfCausesEnds() {
        IOException cyclic = new IOException();
        cyclic.initCause(new IOException(cyclic));

        assertThat(answers.isAnswer(cyclic)).isFalse();
        assertThat(answers.isAnswer(new ResponseStatusException(HttpStatus.BAD_GATEWAY, "", new Gone())))
                .isFalse();
    }

    @Test
    void refusalsAreFoundAmongAllCauses() {
        Map<Throwable, Refusal> expected = Map.of(
                new WebClientResponseException(401, "", null, null, null), Refusal.OF_CREDENTIALS,
                new InsufficientAuthenticationException("no"), Refusal.OF_CREDENTIALS,
                new HttpClientErrorException(HttpStatus.FORBIDDEN), Refusal.OF_RIGHTS,
                new UsernameNotFoundException("no"), Refusal.OF_RIGHTS,
                new InternalAuthenticationServiceException("The directory is down"), Refusal.NONE,
                new Gone(), Refusal.NONE);

        expected.forEach((thrown, refusal) -> assertThat(
                        List.of(thrown, new ResponseStatusException(HttpStatus.BAD_GATEWAY, "", thrown)))
                .map(answers::refusalIn)
                .containsOnly(refusal));
    }

    @Test
    void aNameThatIsNoExceptionIsRefused() {
        for (String name : List.of("com.example.Missing", "java.lang.String")) {
            assertThatThrownBy(() -> new AnswerExceptions(List.of(name), null))
                    .isInstanceOf(SetupException.class)
                    .hasMessageContainingAll("stampede.answer-exceptions", name);
        }
    }
}
