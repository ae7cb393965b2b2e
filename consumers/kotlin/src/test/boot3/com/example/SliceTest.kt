package com.example

import org.springframework.boot.test.autoconfigure.web.reactive.WebFluxTest

@WebFluxTest
class SliceTest : Slice()
