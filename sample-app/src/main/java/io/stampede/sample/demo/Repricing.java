package io.stampede.sample.demo;

import io.stampede.sample.catalogue.Prices;
import java.math.BigDecimal;

/** Each run changes the price of the next product. The first product's write is the one that does not evict. */
final class Repricing implements Runnable {

    private final Prices prices;
    private final int products;
    private int writes;

    Repricing(Prices prices, int products) {
        this.prices = prices;
        this.products = products;
    }

    @Override
    public void run() {
        int product = 1 + writes++ % products;
        if (product == 1) {
            prices.addSurcharge("p1");
        } else {
            prices.reprice("p" + product, BigDecimal.valueOf(writes));
        }
    }
}
