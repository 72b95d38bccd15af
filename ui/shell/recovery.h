#pragma once

namespace scalpel {

class MainWindow;

// Asks about each journal that was left behind.
void offerRecovery(MainWindow& window);

}  // namespace scalpel
