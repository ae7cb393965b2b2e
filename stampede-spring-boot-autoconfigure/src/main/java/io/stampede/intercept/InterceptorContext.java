package io.stampede.intercept;

import io.stampede.context.ContextPropagator;
import io.stampede.context.KeyScopes;
import io.stampede.engine.Caches;
import io.stampede.transaction.Transactions;
import java.util.concurrent.Executor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.env.Environment;

/**
 * What intercepted methods share.
 *
 * @param continuations where asynchronous calls go on after a wait
 */
public record InterceptorContext(
        ConfigurableListableBeanFactory beans,
        Environment environment,
        Caches caches,
        KeyScopes scopes,
        Transactions transactions,
        ContextPropagator contextPropagator,
        Executor continuations) {}
