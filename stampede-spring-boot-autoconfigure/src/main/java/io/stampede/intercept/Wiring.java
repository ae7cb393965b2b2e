package io.stampede.intercept;

import io.stampede.engine.Caches;
import io.stampede.intercept.transaction.Transactions;
import java.util.concurrent.Executor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.env.Environment;

/**
 * What intercepted methods share.
 *
 * @param continuations where asynchronous calls go on after a wait
 */
public record Wiring(
        ConfigurableListableBeanFactory beans,
        Environment environment,
        Caches caches,
        Scopes scopes,
        Transactions transactions,
        Contexts contexts,
        Executor continuations) {}
